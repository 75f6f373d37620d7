import numpy as np
import pytest
from scipy import ndimage

from gust_train.errors import InputError
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.distance import signed_distance
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.homogenization import stiffness

ROWS, COLUMNS = np.indices((64, 64))
CROSS = ((abs(ROWS - 31.5) < 3) | (abs(COLUMNS - 31.5) < 3)).astype(np.uint8)
# Struts through the middle, and along every edge.
GRID = CROSS | np.roll(CROSS, (32, 32), (0, 1))
DESIGNS = generate_designs(8, seed=3).nominal


def window(design, down=0.0, right=0.0):
    """The design seen through a warp, which need not be periodic."""
    places = np.indices(design.shape) + np.array(np.broadcast_arrays(down, right, design)[:2])
    return (ndimage.map_coordinates(signed_distance(design), places, order=1, mode="grid-wrap") > 0).astype(np.uint8)


def matched(cell, design):
    return match_edges(cell[None], design)[0]


def diagonal(cell):
    return stiffness(cell[None])[0].diagonal()


@pytest.mark.parametrize("design", [CROSS, GRID, *DESIGNS])
def test_rolled_grown_and_shrunk_designs_are_untouched(design):
    shapes = [signed_distance(design) + growth > 0 for growth in (-1, 0, 1, 2)]
    shapes += [ndimage.maximum_filter(design, size, mode="wrap") for size in (3, (1, 3))]
    cells = np.array([np.roll(shape, roll, (0, 1)) for shape in shapes for roll in ((0, 0), (1, -2), (20, 9))])
    np.testing.assert_array_equal(match_edges(cells, design), cells)


def test_a_periodic_distortion_is_untouched():
    cell = window(CROSS, 2 * np.sin(COLUMNS * np.pi / 32), 2 * np.cos(ROWS * np.pi / 32))
    np.testing.assert_array_equal(matched(cell, CROSS), cell)


@pytest.mark.parametrize("side", [64, 128])
def test_a_strut_that_misses_itself_is_joined(side):
    design = np.kron(CROSS, np.ones((side // 64,) * 2, np.uint8))
    cell = window(design, down=(np.arange(side) - side / 2) / 8)
    assert diagonal(cell)[0] == 0
    np.testing.assert_allclose(diagonal(matched(cell, design))[:2], diagonal(design)[:2], rtol=0.2)


@pytest.mark.parametrize("stretch", [-0.06, 0.08])
def test_a_strut_along_the_edge_counts_once(stretch):
    cell = window(GRID, down=0.04 * (COLUMNS - 31.5), right=stretch * (COLUMNS - 31.5))
    assert abs(diagonal(cell)[1] / diagonal(GRID)[1] - 1) > 0.3
    assert diagonal(matched(cell, GRID))[1] == pytest.approx(diagonal(GRID)[1], rel=0.15)  # one pixel


@pytest.mark.parametrize("gap", [slice(0, 3), slice(61, 64), slice(10, 14)])
@pytest.mark.parametrize("slope", [0, 0.08])
def test_a_broken_strut_stays_broken(gap, slope):
    cell = window(CROSS, down=slope * (COLUMNS - 31.5))
    cell[20:44, gap] = 0
    assert diagonal(matched(cell, CROSS))[0] == 0


def test_a_thinned_strut_along_the_edge_stays_thin():
    cell = GRID.copy()
    cell[3:29, [2, -3]] = cell[35:61, [2, -3]] = 0
    np.testing.assert_array_equal(matched(cell, GRID), cell)


def test_a_neck_at_the_edge_of_a_distorted_cell_stays():
    whole = window(GRID, down=0.08 * (COLUMNS - 31.5))
    necked = whole.copy()
    necked[12:20, [1, 2, -3, -2]] = 0
    assert diagonal(matched(necked, GRID))[1] == pytest.approx(diagonal(necked)[1], rel=0.08)
    assert diagonal(matched(necked, GRID))[1] < 0.92 * diagonal(matched(whole, GRID))[1]


def test_windows_of_an_intact_lattice_have_its_stiffness():
    rows, columns = np.indices((192, 192)) * np.pi / 96
    periodic_errors, matched_errors = [], []
    for design in DESIGNS:
        lattice = window(np.tile(design, (3, 3)), 2.5 * np.sin(columns + rows + 1), 2.5 * np.cos(rows - columns))
        cells = lattice.reshape(3, 64, 3, 64).swapaxes(1, 2).reshape(9, 64, 64)
        whole = diagonal(lattice)
        periodic_errors.append(stiffness(cells).mean(axis=0).diagonal() / whole - 1)
        matched_errors.append(stiffness(match_edges(cells, design)).mean(axis=0).diagonal() / whole - 1)
    assert np.median(periodic_errors) < -0.02
    assert abs(np.median(matched_errors)) < 0.01
    assert np.abs(matched_errors).mean() < np.abs(periodic_errors).mean() / 2


def test_a_cell_is_matched_alike_in_any_batch_and_its_input_is_kept():
    cells = np.array([window(GRID, slope * COLUMNS, -slope * ROWS) for slope in np.linspace(-0.1, 0.1, 70)])
    before = cells.copy()
    together = match_edges(cells, GRID)
    np.testing.assert_array_equal(cells, before)
    np.testing.assert_array_equal(together[::23], [matched(cell, GRID) for cell in cells[::23]])


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (3, 2), (24, 57)])
def test_noise_and_uniform_cells_of_any_shape_come_back_as_cells(shape):
    noise = np.random.default_rng(0).integers(2, size=(20, *shape), dtype=np.uint8)
    noise[1], noise[2] = 0, 1
    result = match_edges(noise, noise[0])
    assert result.shape == noise.shape and result.dtype == np.uint8 and result.max() == 1
    np.testing.assert_array_equal(result[:3], noise[:3])


def test_unlike_shapes_are_refused():
    with pytest.raises(InputError, match="shape"):
        match_edges(GRID, GRID)
