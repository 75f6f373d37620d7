from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import gust_train as gust
from gust_train.geometry.block import Block

SIZED = gust.CellSet(np.eye(4), cell_mm=4, grid=3, frame_mm=1.25, thickness_mm=0.5)


@given(st.floats(0.1, 50), st.integers(1, 20), st.floats(0.1, 20))
def test_the_notch_tells_all_turns_and_mirror_images_apart(cell_mm, grid, frame_mm):
    block = Block(cell_mm, grid, frame_mm)
    notch, middle = shapely.box(*block.notch), (block.side_mm / 2,) * 2
    assert shapely.Polygon(block.rim()).equals(shapely.box(0, 0, block.side_mm, block.side_mm) - notch)
    assert block.notch.bottom > block.lattice.top and block.notch.right < block.side_mm / 3
    turned = [shapely.affinity.rotate(notch, angle, middle) for angle in (0, 90, 180, 270)]
    mirrored = [shapely.affinity.scale(each, -1, 1, origin=middle) for each in turned]
    assert all((notch & other).area < 0.9 * notch.area for other in turned[1:] + mirrored)


def test_sizes_come_from_options_then_the_set_then_defaults():
    assert Block.of(SIZED, grid=7, frame_mm=None) == Block(4, 7, 1.25, 0.5)
    assert Block.of(gust.CellSet(np.eye(4)), cell_mm=2) == Block(2, 5, 1.5, 2)


def test_sizes_survive_files_and_leave_the_hash_alone():
    gust.write_cellset(SIZED, "set/a.npz")
    gust.write_cellset(SIZED, "set/b.npz")
    for path in ("set/a.npz", "set"):
        assert Block.of(gust.read_designs(path, shape=(8, 8)).select(0)) == Block(4, 3, 1.25, 0.5)
    gust.write_cellset(replace(SIZED, grid=4), "set/c.npz")
    assert gust.read_designs("set").grid is None
    assert SIZED.content_hash() == gust.CellSet(np.eye(4), cell_mm=4).content_hash()


@pytest.mark.parametrize("others", [{}, {"grid": np.indices((4, 4))}])
def test_sets_without_sizes_open(others):
    np.savez("plain.npz", format=1, nominal=np.eye(4)[None], **others)
    designs = gust.read_designs(Path("plain.npz"))
    assert (designs.grid, designs.frame_mm, designs.thickness_mm) == (None, None, None)


@pytest.mark.parametrize(("key", "value"), [("grid", 0), ("grid", 2.5), ("frame_mm", -1), ("thickness_mm", "thin")])
def test_bad_sizes_are_refused(key, value):
    with pytest.raises(gust.InputError, match=f"'{key}' is"):
        gust.CellSet(np.eye(4), **{key: value})
