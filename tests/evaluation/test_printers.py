import numpy as np
import pytest
from scipy import ndimage

from gust_train.errors import InputError
from gust_train.evaluation.printers import HELD_OUT, PRINTERS, print_cells
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.distance import signed_distance

every_printer = pytest.mark.parametrize("printer", PRINTERS)


def cross(width=12, size=64):
    bar = np.abs(np.arange(size) - (size - 1) / 2) < width / 2
    return (bar[:, None] | bar[None, :]).astype(np.uint8)


def printed(design, printer, copies=18, **options):
    return print_cells(CellSet(design), printer, copies, **options).fabricated


def pieces(phase):
    return np.array([ndimage.label(cell)[1] for cell in phase])


def test_cells_come_design_by_design_in_blocks_of_one_design():
    designs = CellSet([cross(8), cross(20)], name=["thin", "thick"], cell_mm=4)
    cells = print_cells(designs, "scatter", 5, block_size=3)
    assert cells.design.tolist() == [0] * 5 + [1] * 5
    assert cells.block.tolist() == [0, 0, 0, 1, 1, 2, 2, 2, 3, 3]
    assert (cells.name.tolist(), cells.cell_mm) == (["thin", "thick"], 4)
    assert cells.cells_of(0).mean() < cells.cells_of(1).mean()


def test_two_processes_are_held_out():
    assert len(set(HELD_OUT) & set(PRINTERS)) == 2


@every_printer
def test_a_cell_depends_only_on_seed_design_and_index(printer):
    alone = printed(cross(), printer, 3)
    together = print_cells(CellSet([cross(20), cross()]), printer, 5)
    assert np.array_equal(together.cells_of(1)[:3], alone)
    assert not np.array_equal(alone[0], alone[1])
    assert not np.array_equal(printed(cross(), printer, 3, seed=1), alone)


@every_printer
def test_errors_are_around_a_pixel_and_scale_with_resolution(printer):
    edge_length = 4 * (64 - 12)
    coarse, fine = (
        (printed(design, printer, 24, block_size=1) != design).mean() * 64**2 / edge_length
        for design in (cross(), cross(24, 128))
    )
    assert 0.1 < coarse < 2
    assert fine == pytest.approx(coarse, abs=0.2)


@every_printer
def test_opposite_edges_need_not_match(printer):
    cells = printed(cross(), printer)
    across = (cells[:, 0] != cells[:, -1]).sum()
    assert across > (cells[:, 0] != cells[:, 1]).sum()


@every_printer
def test_cells_of_a_block_are_alike(printer):
    area = np.log(printed(cross(), printer, 160, block_size=4).sum(axis=(1, 2)))
    blocks = np.clip(area, *np.quantile(area, [0.1, 0.9])).reshape(-1, 4)
    assert 4 * blocks.mean(axis=1).var(ddof=1) > 1.7 * blocks.var(axis=1, ddof=1).mean()


@every_printer
@pytest.mark.parametrize("phase", [0, 1])
def test_a_rectangle_of_one_phase_stays_that_phase(printer, phase):
    cells = printed(np.full((32, 48), phase), printer, 30)
    assert cells.shape == (30, 32, 48)
    assert cells.mean() == pytest.approx(phase, abs=0.03)


def test_scattered_light_fills_a_narrow_gap_more_than_a_wide_one():
    design = np.ones((64, 64), np.uint8)
    design[:, 8:11] = design[:, 30:54] = 0
    cells = printed(design, "scatter")
    assert cells[:, :, 8:11].mean() > 0.95
    assert cells[:, :, 33:51].mean() < 0.01


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_thin_wall_comes_out_whole_and_at_least_a_bead_wide(width):
    design = np.zeros((64, 64), np.uint8)
    design[30 : 30 + width] = 1
    cells = printed(design, "beads")
    assert cells.any(axis=1).all()
    assert 2.8 < cells.sum(axis=1).mean() < 4.5


def test_etching_widens_a_wide_opening_more_than_a_narrow_one():
    design = np.ones((64, 64), np.uint8)
    design[:, 8:11] = design[:, 30:44] = 0
    removed = (design > printed(design, "etch")).mean(axis=(0, 1))
    assert removed[27:47].sum() > removed[5:14].sum() + 0.3


def test_powder_leaves_pores_and_swells_downstream_of_the_hatch():
    design = np.zeros((64, 64), np.uint8)
    design[16:48] = 1
    cells = printed(design, "powder")
    assert pieces(cells == 0).mean() > 3
    assert cells[:, 48:].sum() > 1.3 * cells[:, :16].sum()


def test_one_cell_in_ten_has_a_gross_defect():
    design = cross()
    wrong = (printed(design, "mishaps", 600) != design) & (np.abs(signed_distance(design)) > 2)
    assert 0.07 < wrong.any(axis=(1, 2)).mean() < 0.13


def test_a_laser_only_removes_material_near_the_outline():
    design = cross(20)
    cells = printed(design, "kerf")
    assert cells.mean() < design.mean() - 0.01
    assert cells[:, signed_distance(design) > 4].all()


def test_surface_tension_rounds_corners():
    design = np.zeros((64, 64), np.uint8)
    design[16:48, 16:48] = 1
    share = printed(design, "inkjet").mean(axis=0)
    assert share[16, 16] < 0.5 < share[16, 24:40].mean()


@pytest.mark.parametrize(
    ("printer", "copies", "block_size", "message"),
    [("lathe", 1, 9, "Choose from scatter"), ("etch", 0, 9, "at least 1"), ("etch", 1, 0, "at least 1")],
)
def test_mistakes_name_the_fix(printer, copies, block_size, message):
    with pytest.raises(InputError, match=message):
        printed(cross(), printer, copies, block_size=block_size)
