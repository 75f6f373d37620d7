import hashlib
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from scipy import ndimage

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.files import read_designs, write_cellset
from gust_train.geometry.resemblance import check_resemblance

ROW, COLUMN = np.mgrid[:64, :64]
NOISE = np.random.default_rng(0).random((9, 4, 6)) > 0.5


def small_set(**changes):
    cellset = CellSet(NOISE[:3], NOISE[3:], [0, 1, 2, 0, 1, 2], ["a", "b", "c"], block=range(6), cell_mm=2)
    return replace(cellset, **changes)


@pytest.mark.parametrize("array", [NOISE, NOISE.astype(float), np.asfortranarray(NOISE), NOISE.tolist()])
def test_pixels_become_c_order_uint8(array):
    cellset = CellSet(array)
    assert cellset.nominal.dtype == np.uint8 and cellset.nominal.flags.c_contiguous
    assert np.array_equal(cellset.nominal, NOISE)
    assert (cellset.shape, cellset.fabricated.shape, cellset.design.shape) == ((4, 6), (0, 4, 6), (0,))
    assert cellset.name[8] == "design-8"
    with pytest.raises(FrozenInstanceError):
        cellset.periodic = False


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"nominal": NOISE[:3] * 256}, "value 256"),
        ({"nominal": NOISE[:3] * 0.5}, "value 0.5"),
        ({"nominal": NOISE[:3] * np.nan}, "value nan"),
        ({"nominal": NOISE[:0]}, "no designs"),
        ({"nominal": [NOISE[0], NOISE[1, :2]]}, "mixes sizes"),
        ({"fabricated": NOISE[3:, :2]}, "same height and width"),
        ({"design": [1, 2, 3, 1, 2, 3]}, "3 for cell 2, which is out of range"),
        ({"design": [0, 1, 2, 0, 1, -1]}, "out of range"),
        ({"design": [0, 1, 2, 0, 1, 0.5]}, "whole numbers"),
        ({"design": None}, "missing"),
        ({"name": ["a"]}, "one entry for each design"),
        ({"block": [0]}, "one entry for each cell"),
        ({"cell_mm": 0}, "positive"),
    ],
)
def test_invalid_fields_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        small_set(**changes)


def test_a_design_is_known_by_its_pixels_and_shape():
    assert CellSet(np.eye(4)).design_hashes() == [hashlib.sha256(b"(4, 4)\x84\x21").hexdigest()]
    assert CellSet(np.ones((2, 8))).design_hashes() != CellSet(np.ones((4, 4))).design_hashes()


def test_the_content_hash_follows_the_data_and_not_its_names():
    changes = [
        {},
        {"nominal": ~NOISE[:3]},
        {"fabricated": ~NOISE[3:]},
        {"design": [0] * 6},
        {"block": [0] * 6},
        {"build": [0] * 6},
        {"cell_mm": 3},
        {"periodic": False},
    ]
    assert len({small_set(**change).content_hash() for change in changes}) == len(changes)
    renamed = small_set(name=list("xyz"), source=list("abcdef"), nominal=np.asfortranarray(NOISE[:3] * 1.0))
    assert renamed.content_hash() == small_set().content_hash()


@pytest.mark.parametrize("chosen", [[1], [2, 0], [2, 0, 2], range(3)])
def test_selected_designs_keep_their_cells(chosen):
    selected = small_set().select(chosen)
    assert selected.cell_mm == 2
    for new, old in enumerate(chosen):
        assert selected.name[new] == "abc"[old]
        assert np.array_equal(selected.nominal[new], NOISE[old])
        assert np.array_equal(selected.cells_of(new), NOISE[[3 + old, 6 + old]])
        assert selected.block[selected.design == new].tolist() == [old, old + 3]


def test_designs_only_drops_all_that_belongs_to_cells():
    designs = small_set().designs_only()
    assert (len(designs.fabricated), designs.block, designs.cell_mm, designs.name[1]) == (0, None, 2, "b")


def test_resampling_scales_designs_and_cells_but_never_stretches():
    half = CellSet(ROW < 32, [ROW < 16]).resampled((16, 16))
    assert np.array_equal(half.nominal[0], ROW[:16, :16] < 8)
    assert np.array_equal(half.fabricated[0], ROW[:16, :16] < 4)
    with pytest.raises(InputError, match="4 × 6 pixels, which is not square"):
        small_set().resampled((64, 64))


def lattices(width):
    cross = (width > (ROW + 32) % 64) | (width > (COLUMN + 32) % 64)
    frame = (width > ROW) | (width > COLUMN)
    diagonals = (width > (ROW + COLUMN) % 64) | (width > (ROW - COLUMN) % 64)
    mesh = (width > (ROW + 16) % 32) | (width > (COLUMN + 16) % 32)
    return np.array([cross, frame, diagonals, mesh])


def printed(designs, copies, warp=1.0, growth=0):
    rng = np.random.default_rng(1)
    cells = []
    for design in np.repeat(designs, copies, axis=0):
        grown = ndimage.maximum_filter(design, 2 * growth + 1, mode="wrap")
        shift = ndimage.gaussian_filter(rng.normal(size=(2, 64, 64)), (0, 6, 6), mode="wrap")
        rows, columns = np.rint((ROW, COLUMN) + shift * warp / shift.std()).astype(int) % 64
        hole = np.hypot(ROW - rng.integers(64), COLUMN - rng.integers(64)) < 6
        cells.append(grown[rows, columns] & ~hole)
    return CellSet(designs, cells, np.repeat(np.arange(len(designs)), copies))


@pytest.mark.parametrize(("warp", "growth"), [(6, 0), (4, 3), (0.5, 3)])
@pytest.mark.parametrize("copies", [1, 6])
def test_heavy_distortion_still_resembles(warp, growth, copies):
    # Grown, the thin designs look more like their thick siblings than like themselves.
    check_resemblance(printed(np.concatenate([lattices(2), lattices(8)]), copies, warp, growth))


def test_gross_defects_in_a_few_cells_still_resemble():
    cellset = printed(lattices(8), 9)
    cells = cellset.fabricated.copy()
    cells[0], cells[1], cells[2], cells[3] = 0, 1, 1 - cells[2], cells[-1]
    check_resemblance(replace(cellset, fabricated=cells))
    check_resemblance(cellset.designs_only())


@pytest.mark.parametrize("copies", [1, 6])
def test_inverted_cells_are_refused(copies):
    cellset = printed(lattices(8), copies)
    with pytest.raises(InputError, match="inverted"):
        check_resemblance(replace(cellset, fabricated=1 - cellset.fabricated))


@pytest.mark.parametrize("turn", [np.transpose, np.flipud, np.rot90])
def test_turned_cells_are_refused(turn):
    cellset = printed(np.array([(ROW < 12) | (abs(COLUMN - 44) < 4) & (ROW < 40)]), 6)
    check_resemblance(cellset)
    with pytest.raises(InputError, match="flipped, turned or transposed"):
        check_resemblance(replace(cellset, fabricated=[turn(cell) for cell in cellset.fabricated]))


def test_cells_of_designs_that_are_not_in_the_set_are_refused():
    designs = generate_designs(30, resolution=64, seed=2).nominal
    with pytest.raises(InputError, match="do not resemble"):
        check_resemblance(replace(printed(designs[:15], 2), nominal=designs[15:]))


def test_swapped_designs_are_refused():
    cellset = printed(lattices(8), 6)
    with pytest.raises(InputError, match=r"design 0 .* but design 1"):
        check_resemblance(replace(cellset, design=np.array([1, 0, 2, 3])[cellset.design]))


def test_an_outline_follows_its_design_and_is_in_no_hash(tmp_path):
    designs = np.stack([np.tri(8), np.eye(8)])
    plain, fine = CellSet(designs), CellSet(designs, outline=3 * designs - 1)
    assert fine.content_hash() == plain.content_hash()
    assert fine.resampled((16, 16)).outline is None
    write_cellset(fine.select(1), tmp_path / "a.npz")
    write_cellset(plain.select(0), tmp_path / "b.npz")
    np.testing.assert_array_equal(read_designs(tmp_path).outline, [3 * designs[1] - 1, designs[0] - 0.5])
    for wrong in (3 - 6 * designs, designs[:1], designs * np.nan):
        with pytest.raises(InputError, match="'outline'"):
            CellSet(designs, outline=wrong)
