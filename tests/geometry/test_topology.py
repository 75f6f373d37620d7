import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gust_train.geometry.topology import connectivity


def drawn(*rows):
    return np.array([[[mark == "#" for mark in row] for row in rows]], np.uint8)


def reference(cell, copies=15):
    """Label a large tiling. A piece winds by each offset at which the middle copy's label comes again."""
    height, width = cell.shape
    labels = ndimage.label(np.tile(cell, (copies, copies)))[0].reshape(copies, height, copies, width)
    middle = copies // 2
    spans, connected, loose, pieces = np.zeros(2, bool), False, 0, set()
    for row, column in np.argwhere(cell):
        piece = labels == labels[middle, row, middle, column]
        windings = np.argwhere(piece[:, row, :, column]) - middle
        spans |= windings.any(axis=0)[::-1]
        connected |= np.linalg.matrix_rank(windings) == 2
        loose += not windings.any()
        pieces.add(piece.any(axis=(0, 2)).tobytes())
    return spans.tolist(), connected, loose, len(pieces)


def summary(result, index=0):
    return (
        result.spans[index].tolist(),
        result.connected[index],
        result.loose_pixels[index],
        result.pieces[index],
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (("...", "..."), ([False, False], False, 0, 0)),
        (("#",), ([True, True], True, 0, 1)),
        (("###", "...", "..."), ([True, False], False, 0, 1)),
        (("#.#.", "#.#."), ([False, True], False, 0, 2)),
        (("#..#", "....", "#..#"), ([False, False], False, 4, 1)),
        (("#.", ".#"), ([False, False], False, 2, 2)),
        (("##..", ".##.", "..##", "#..#"), ([True, True], False, 0, 1)),
        (("####", "#...", "#.#.", "#..."), ([True, True], True, 1, 2)),
        (("##..", ".#..", ".###", "...."), ([False, False], False, 6, 1)),
    ],
    ids=["void", "solid", "bar", "posts", "corners", "checkers", "diagonal", "island", "misses-itself"],
)
def test_known_cells(rows, expected):
    assert summary(connectivity(drawn(*rows))) == expected


@given(height=st.integers(1, 8), width=st.integers(1, 8), seed=st.integers(0, 2**32))
def test_matches_the_labels_of_a_tiling(height, width, seed):
    cells = np.random.default_rng(seed).random((6, height, width)) < 0.57
    result = connectivity(cells)
    assert [summary(result, index) for index in range(6)] == [reference(cell) for cell in cells]


@given(shift=st.tuples(st.integers(0, 31), st.integers(0, 31)), seed=st.integers(0, 2**32))
def test_the_window_on_the_lattice_does_not_matter(shift, seed):
    cell = np.random.default_rng(seed).random((1, 32, 32)) < 0.59
    assert summary(connectivity(np.roll(cell, shift, axis=(1, 2)))) == summary(connectivity(cell))


def test_no_cells_give_empty_arrays():
    assert connectivity(np.zeros((0, 8, 8))).spans.shape == (0, 2)
