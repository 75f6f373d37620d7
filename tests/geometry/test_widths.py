import numpy as np
import pytest

from gust_train.geometry.widths import feature_widths, least_width

ROWS, COLUMNS = np.mgrid[:64, :64]


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 10])
@pytest.mark.parametrize("shift", [0, 30, 62])
def test_a_bar_has_its_width_wherever_it_lies(width, shift):
    bar = np.roll(width > ROWS, shift, 0).astype(np.uint8)
    widths = feature_widths(bar, 16)
    assert (widths[bar == 1] == width).all()
    assert (widths[bar == 0] == 16).all()


def test_only_the_thin_strut_of_a_cross_is_marked():
    cross = ((ROWS < 14) | (abs(COLUMNS - 30) <= 1)).astype(np.uint8)
    marked = feature_widths(cross, 8) < 8
    assert marked[20:58, 29:32].all()
    assert not marked[:14].any()


def test_corners_are_not_thin():
    square = ((abs(ROWS - 30) < 15) & (abs(COLUMNS - 30) < 15)).astype(np.uint8)
    assert feature_widths(square, 16).min() == feature_widths(1 - square, 16).min() == 16


def test_a_small_hole_is_a_narrow_gap():
    hole = ((abs(ROWS - 30) <= 1) & (abs(COLUMNS - 30) <= 1)).astype(np.uint8)
    assert feature_widths(hole, 16).min() == 3


def test_a_diagonal_bar_is_measured_across():
    bar = ((ROWS + COLUMNS) % 64 < 8).astype(np.uint8)
    assert feature_widths(bar, 16).min() == pytest.approx(8 / np.sqrt(2), abs=1)


@pytest.mark.parametrize("value", [0, 1])
def test_a_uniform_cell_has_no_features(value):
    assert feature_widths(np.full((64, 64), value, np.uint8), 16).min() == 16


@pytest.mark.parametrize("width", [1, 2, 5, 8, 9, 11, 14])
def test_the_least_width_agrees_with_the_map(width):
    rows, columns = np.indices((48, 48))
    cross = (rows < width) | (columns < 14)
    assert least_width(cross, 13) == feature_widths(cross, 13).min() == min(width, 13)
