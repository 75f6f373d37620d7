import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gust_train.geometry.distance import resample, signed_distance
from gust_train.geometry.topology import connectivity

sides = st.integers(1, 40)
seeds = st.integers(0, 2**32)


def reference_distance(cell, periodic):
    tiled = np.tile(cell, (3, 3)) if periodic else cell
    inside, outside = ndimage.distance_transform_edt(tiled), ndimage.distance_transform_edt(~tiled)
    field = np.where(tiled, inside - 0.5, 0.5 - outside)
    height, width = cell.shape
    return field[height : 2 * height, width : 2 * width] if periodic else field


def blobs(seed, shape):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3, mode="wrap") > 0


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("density", [0.002, 0.5, 0.99])
@given(height=sides, width=sides, seed=seeds)
def test_distance_matches_scipy(periodic, density, height, width, seed):
    rng = np.random.default_rng(seed)
    cell = rng.random((height, width + 1)) < density
    cell.flat[rng.choice(cell.size, 2, replace=False)] = [True, False]
    for image in (cell, cell.T):
        expected = reference_distance(image, periodic)
        np.testing.assert_allclose(signed_distance(image, periodic), expected, rtol=1e-6)


def test_the_edge_lies_midway_between_pixels():
    stripe = np.array([[1, 1, 1, 0, 0]])
    assert signed_distance(stripe).tolist() == [[0.5, 1.5, 0.5, -0.5, -0.5]]
    assert signed_distance(stripe, periodic=False).tolist() == [[2.5, 1.5, 0.5, -0.5, -1.5]]


@pytest.mark.parametrize("periodic", [True, False])
def test_cells_of_one_phase_are_finite(periodic):
    assert (signed_distance(np.ones((4, 7)), periodic) == 7).all()
    assert (signed_distance(np.zeros((4, 7)), periodic) == -7).all()
    assert resample(np.ones((4, 7)), (9, 3), periodic).all()
    assert not resample(np.zeros((4, 7)), (9, 3), periodic).any()


def test_leading_axes_are_independent_cells():
    cells = np.array([blobs(seed, (12, 20)) for seed in range(6)]).reshape(2, 3, 12, 20)
    fields, resampled = signed_distance(cells), resample(cells, (6, 10))
    assert (fields.dtype, resampled.dtype) == (np.float32, np.uint8)
    for index in np.ndindex(2, 3):
        assert np.array_equal(fields[index], signed_distance(cells[index]))
        assert np.array_equal(resampled[index], resample(cells[index], (6, 10)))
    assert signed_distance(cells[:0]).shape == (0, 3, 12, 20)
    assert resample(cells[:0], (6, 10)).shape == (0, 3, 6, 10)


def test_resampling_to_the_same_size_changes_nothing():
    cell = np.random.default_rng(0).integers(2, size=(9, 14))
    assert np.array_equal(resample(cell, (9, 14)), cell)


@pytest.mark.parametrize(("periodic", "mode"), [(True, "grid-wrap"), (False, "nearest")])
@given(height=sides, width=sides, seed=seeds)
def test_resampling_matches_scipy_away_from_ties(periodic, mode, height, width, seed):
    cell = blobs(seed, (30, 24))
    field = ndimage.zoom(signed_distance(cell, periodic), (height / 30, width / 24), order=1, mode=mode, grid_mode=True)
    clear = np.abs(field) > 1e-3
    assert np.array_equal(resample(cell, (height, width), periodic)[clear], (field > 0)[clear])


@pytest.mark.parametrize(("before", "after"), [(50, 64), (128, 64), (64, 128), (64, 33), (96, 64)])
@given(seed=seeds, periodic=st.booleans())
def test_resampling_keeps_mirror_symmetry(before, after, seed, periodic):
    cell = np.pad(blobs(seed, (before // 2, before // 2)), (0, before // 2), mode="symmetric")
    resampled = resample(cell | cell.T, (after, after), periodic)
    for image in (resampled[::-1], resampled[:, ::-1], resampled.T):
        assert np.array_equal(resampled, image)


@given(size=st.integers(25, 100), seed=seeds)
def test_enlarging_keeps_one_pixel_struts_joined(size, seed):
    rng = np.random.default_rng(seed)
    steps = rng.permutation(np.repeat([(0, 1), (1, 0)], 24, axis=0))
    staircase = np.zeros((24, 24), np.uint8)
    staircase[tuple(steps.cumsum(axis=0).T % 24)] = 1
    enlarged = connectivity(resample(staircase[None], (size, size)))
    assert enlarged.spans.all()
    assert enlarged.pieces[0] == 1


@pytest.mark.parametrize("phase", [0, 1])
def test_halving_keeps_a_thin_feature_that_falls_on_ties(phase):
    cell = np.full((1, 32, 32), 1 - phase)
    cell[:, 3:5] = cell[:, 13:25] = phase
    halved = resample(cell, (16, 16))
    assert (halved[0, 1:3] == phase).all(axis=1).any()
    assert halved.mean() == cell.mean()


@pytest.mark.parametrize("library", ["ideal-2d", "metaset-2d"])
@pytest.mark.parametrize(("before", "after"), [(50, 64), (128, 64), (64, 128)])
def test_resampling_real_designs_keeps_their_volume(shared_data, library, before, after):
    cells = resample(np.load(shared_data / library / "cells.npz")["cells"][::3], (before, before))
    change = resample(cells, (after, after)).mean(axis=(1, 2)) - cells.mean(axis=(1, 2))
    assert abs(change.mean()) < 0.002
    assert np.abs(change).max() < 0.04
