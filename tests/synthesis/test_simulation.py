import numpy as np
import pytest

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.synthesis import simulation
from gust_train.synthesis.process import NAMED_PROCESSES
from gust_train.synthesis.simulation import synthesize

from .shapes import BAND, CROSS, LOPSIDED, ROWS

DESIGNS = CellSet([CROSS, LOPSIDED], name=["cross", "lopsided"], cell_mm=4)
NOISE = {"op": "smooth_noise", "amplitude": 1}


def enlarged(design, factor):
    return design.repeat(factor, 0).repeat(factor, 1)


def test_cells_come_design_by_design_in_blocks_of_one_design():
    cells = synthesize(DESIGNS, {"steps": [{"op": "grow", "amount": 0}]}, 5, block_size=2)
    assert cells.design.tolist() == [0] * 5 + [1] * 5
    assert cells.block.tolist() == [0, 0, 1, 1, 2, 3, 3, 4, 4, 5]
    assert (cells.name.tolist(), cells.cell_mm) == (["cross", "lopsided"], 4)
    np.testing.assert_array_equal(cells.fabricated, DESIGNS.nominal[cells.design])


def test_cells_are_equal_exactly_within_a_block_when_all_is_shared():
    cells = synthesize(DESIGNS, {"steps": [NOISE | {"shared": 1}]}, 5, block_size=2)
    equal = (cells.fabricated[:, None] == cells.fabricated).all(axis=(2, 3))
    np.testing.assert_array_equal(equal, cells.block[:, None] == cells.block)


@pytest.mark.parametrize("process", NAMED_PROCESSES)
def test_a_cell_does_not_depend_on_the_batch_the_copies_or_other_designs(process, monkeypatch):
    among_others = synthesize(DESIGNS, process, 7, block_size=2).cells_of(1)
    monkeypatch.setitem(simulation._BATCH_PIXELS, "cpu", 1)
    np.testing.assert_array_equal(synthesize(CellSet(LOPSIDED), process, 4, block_size=2).fabricated, among_others[:4])


def test_another_seed_gives_other_cells():
    first, second = (synthesize(DESIGNS, {"steps": [NOISE]}, 3, seed=seed).fabricated for seed in (0, 1))
    assert not (first[:, None] == second).all(axis=(2, 3)).any()


@pytest.mark.parametrize(
    ("process", "least", "most"),
    [
        ("paper-source", -0.3, 0.3),
        ("paper-target", -1, 0.3),
        ("resin", 0.2, 1),
        ("filament", 0.1, 0.8),
        ("powder", 0.1, 0.8),
        ("etch", -1.2, -0.4),
    ],
)
def test_shipped_processes_vary_and_move_the_edge_as_described(process, least, most):
    design = enlarged(CROSS, 2)
    cells = synthesize(CellSet(design), process, 24, block_size=1).fabricated
    edge_length = 2 * (64 - 12) + 2 * (64 - 16)
    assert least < (cells.sum() / 24 - design.sum()) / edge_length < most
    assert len(np.unique(cells, axis=0)) == 24
    assert np.mean((cells.mean(axis=0) > 0.5) == design) > 0.9


@pytest.mark.parametrize("process", NAMED_PROCESSES)
def test_no_edge_appears_in_a_design_of_one_phase_but_by_holes(process):
    void, solid = synthesize(CellSet([ROWS < 0, ROWS >= 0]), process, 2).fabricated.reshape(2, -1)
    assert not void.any()
    assert solid.mean() > 0.98


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (5, 32)])
@pytest.mark.parametrize("periodic", [True, False])
def test_tiny_and_oblong_designs_keep_their_shape_and_void_stays_void(shape, periodic):
    designs = CellSet([np.zeros(shape), np.ones(shape)], periodic=periodic)
    for process in NAMED_PROCESSES:
        cells = synthesize(designs, process, 2)
        assert (cells.shape, cells.periodic) == (shape, periodic)
        assert not cells.cells_of(0).any(), process


@pytest.mark.parametrize(
    ("factor", "resolution", "periodic", "pixels"),
    [(1, 64, True, 2), (4, 64, True, 8), (4, 32, True, 16), (4, None, True, 4), (4, 64, False, 4)],
)
def test_lengths_scale_with_a_unit_cell_but_not_with_a_tile(factor, resolution, periodic, pixels):
    design = enlarged(BAND, factor)
    process = {"resolution": resolution, "steps": [{"op": "dilate", "radius": 4}]}
    cell = synthesize(CellSet(design, periodic=periodic), process, 1).fabricated[0]
    np.testing.assert_array_equal(cell, np.roll(design, pixels, 0) | np.roll(design, -pixels, 0))


@pytest.mark.parametrize("periodic", [True, False])
def test_growth_crosses_the_border_of_a_unit_cell_only(periodic):
    cell = synthesize(CellSet(ROWS < 4, periodic=periodic), {"steps": [{"op": "dilate", "radius": 2}]}, 1)
    np.testing.assert_array_equal(cell.fabricated[0], (ROWS < 6) | (periodic & (ROWS >= 30)))


@pytest.mark.parametrize(("copies", "block_size"), [(0, 9), (1, 0)])
def test_counts_below_one_are_refused(copies, block_size):
    with pytest.raises(InputError, match="Ask for 1 or more"):
        synthesize(DESIGNS, "resin", copies, block_size=block_size)


def test_batches_side_by_side_make_the_cells_of_one_batch(two_threads, monkeypatch):
    designs = CellSet([LOPSIDED, LOPSIDED.T])
    whole = synthesize(designs, "paper-target", 21)
    monkeypatch.setitem(simulation._BATCH_PIXELS, "cpu", 2 * 64**2)
    np.testing.assert_array_equal(synthesize(designs, "paper-target", 21).fabricated, whole.fabricated)
