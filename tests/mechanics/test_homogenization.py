import tracemalloc

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from gust_train.errors import InputError
from gust_train.mechanics.homogenization import stiffness
from gust_train.mechanics.material import Material

from .reference import exact_stiffness, solid_only_stiffness, textbook_stiffness

MATERIALS = [Material(), Material(2e9, 0.45, "strain"), Material(3e-6, -0.6)]


def noise(shape, count, seed=0):
    """Cells on both sides of percolation, full of hinges and islands."""
    fractions = np.linspace(0.2, 0.85, count)[:, None, None]
    return np.random.default_rng(seed).random((count, *shape)) < fractions


def assert_stiffness(actual, expected, material, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * material.youngs)


@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 37), (37, 1), (2, 2), (7, 13), (64, 64)])
def test_a_full_cell_is_the_solid_and_an_empty_one_is_nothing(shape, material):
    full, empty = stiffness(np.stack([np.ones(shape), np.zeros(shape)]), material)
    np.testing.assert_allclose(full, material.stiffness(), rtol=1e-12)
    assert not empty.any()


@pytest.mark.parametrize(("plane", "modulus"), [("stress", 5), ("strain", 5 / (1 - 0.3**2))])
@pytest.mark.parametrize("width", [1, 2, 31])
def test_a_laminate_is_stiff_along_its_layers_only(plane, modulus, width):
    layers = np.tile(np.array([1, 1, 0, 1, 0, 0, 0, 1, 0, 0])[:, None], width)
    material = Material(5, 0.3, plane)
    np.testing.assert_allclose(stiffness([layers], material)[0], np.diag([0.4 * modulus, 0, 0]), rtol=1e-12)
    np.testing.assert_allclose(stiffness([layers.T], material)[0], np.diag([0, 0.4 * modulus, 0]), rtol=1e-12)


def test_a_bar_that_rises_to_the_right_couples_shear_positively():
    rows, columns = np.indices((24, 24))
    matrix = stiffness([(rows + columns) % 24 < 6])[0]
    assert matrix[0, 0] > 0.04
    np.testing.assert_allclose(matrix, matrix[0, 0], rtol=1e-10)


@pytest.mark.parametrize("family", ["freeform", "lattice"])
def test_published_cells(shared_data, family):
    published = np.load(shared_data / "ideal-2d" / "cells.npz")
    chosen = published["family"] == family
    material = Material(published["E"][chosen][0], published["nu"][chosen][0])
    matrices = stiffness(published["cells"][chosen], material)
    assert_stiffness(matrices[:, [0, 0, 1, 2], [0, 1, 1, 2]], published["C"][chosen], material, 1e-6)


@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (2, 25), (3, 3), (5, 23), (13, 11)])
def test_noise_agrees_with_a_pseudo_inverse_down_to_its_zeros(shape, material):
    cells = noise(shape, 30)
    actual = stiffness(cells, material)
    expected = np.array([exact_stiffness(cell, material.stiffness()) for cell in cells])
    assert_stiffness(actual, expected, material, 1e-11)
    np.testing.assert_array_equal(actual == 0, np.abs(expected) < 1e-11 * material.youngs)


@pytest.mark.parametrize("shape", [(64, 64), (45, 131)])
def test_large_cells_agree_with_sparse_solves(shape):
    smooth = gaussian_filter(np.random.default_rng(1).normal(size=shape), 3, mode="wrap") > -0.03
    cells, material = np.array([smooth, *noise(shape, 5)]), Material()
    actual = stiffness(cells)
    assert_stiffness(actual, [solid_only_stiffness(cell, material.stiffness()) for cell in cells], material, 1e-8)
    assert_stiffness(actual[0], textbook_stiffness(smooth, material.stiffness()), material, 1e-6)


@pytest.mark.parametrize("material", MATERIALS)
@pytest.mark.parametrize(("size", "count"), [(6, 2000), (16, 1000), (64, 100), (200, 5)])
def test_cut_noise_carries_exactly_nothing_across_the_cut(size, count, material):
    cells = noise((size, size), count)
    cells[:, size // 3] = 0
    matrices = stiffness(cells, material)
    assert matrices[:, 0, 0].any()
    assert not matrices[:, 1:].any()
    cells[:, :, size // 2] = 0
    assert not stiffness(cells, material).any()


def test_a_long_loose_whisker_adds_nothing():
    def total_stiffness(length):
        cell = np.zeros((length, 8))
        cell[0] = cell[:-2, 3] = 1
        return length * stiffness([np.roll(cell, shift, axis=0) for shift in np.arange(7) * length // 7])

    np.testing.assert_allclose(total_stiffness(1280), total_stiffness(16), rtol=1e-6)


def test_a_frame_of_long_thin_struts_shears_as_beams_do():
    size = 512
    cell = np.zeros((size, size))
    cell[100] = cell[:, 200] = 1
    # A pixel in pure bending also shears, so its EI is not 1 / 12.
    rigidity = (1 / (1 - 0.3**2) + 1 / 2.6) / 12
    assert stiffness([cell])[0, 2, 2] == pytest.approx(6 * rigidity / size**3, rel=0.02)


def test_threads_batches_and_layout_change_nothing():
    cells = noise((40, 50), 300)
    expected = stiffness(cells, threads=1)
    np.testing.assert_array_equal(stiffness(cells, threads=7), expected)
    np.testing.assert_array_equal(stiffness(np.asfortranarray(cells, float)[::-3]), expected[::-3])


def test_memory_does_not_grow_with_the_number_of_cells():
    cells = np.broadcast_to(np.eye(128), (3000, 128, 128))
    stiffness(cells[:1])
    tracemalloc.start()
    stiffness(cells, threads=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < cells.size / 5


def test_no_cells_give_no_matrices():
    assert stiffness(np.zeros((0, 4, 4))).shape == (0, 3, 3)


@pytest.mark.parametrize("value", [255, 256, 0.5, -1, np.nan])
def test_a_stray_value_is_refused_and_located(value):
    cells = np.ones((5, 4, 4))
    cells[4, 1, 2] = value
    with pytest.raises(InputError, match=f"Cell 4 holds {value}.* row 1, column 2.*Threshold"):
        stiffness(cells, threads=2)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((8, 8), r"cell\[None\]"),
        ((1, 0, 8), "one pixel"),
        ((1, 1, 4097), "large"),
        ((9, 2048, 2049), "large"),
    ],
)
def test_a_wrong_shape_is_refused(shape, message):
    with pytest.raises(InputError, match=message):
        stiffness(np.broadcast_to(1, shape))
