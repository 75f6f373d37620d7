import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import ENTRIES, cell_properties
from gust_train.mechanics.sensitivity import sensitivities

MATERIAL = Material(2.0, 0.25)


def entries(solved):
    return np.array([solved.properties[name] for name in ENTRIES]).T


@given(st.integers(1, 20), st.integers(1, 20), st.floats(0.2, 1), st.integers(0, 999))
def test_the_pixels_shares_add_up_to_the_stiffness_even_with_islands_and_hinges(height, width, density, seed):
    cells = (np.random.default_rng(seed).random((2, height, width)) < density).astype(np.uint8)
    solved, plain = sensitivities(cells, MATERIAL), cell_properties(cells, MATERIAL)
    assert all(np.array_equal(solved.properties[name], plain[name]) for name in plain)
    assert solved.shares.sum((1, 2)) == pytest.approx(entries(solved), abs=1e-5)
    assert not solved.shares[cells == 0].any()


def test_derivatives_agree_with_central_differences():
    random = np.random.default_rng(0)
    weights, change = 0.05 + random.random((12, 9)) ** 3, random.normal(size=(12, 9))
    solved = sensitivities(np.stack([weights, weights + 1e-5 * change, weights - 1e-5 * change]), MATERIAL)
    _, above, below = entries(solved)
    assert np.tensordot(change, solved.shares[0], 2) == pytest.approx((above - below) / 2e-5, rel=1e-4, abs=1e-7)


def test_layers_in_series_have_the_harmonic_mean_of_their_stiffness():
    weights = np.repeat([1.0, 0.25], 4) * np.ones((1, 6, 1))
    solved = sensitivities(weights, Material(1.0, 0.0))
    assert solved.properties["C11"] == pytest.approx(0.4)
    assert solved.properties["C22"] == pytest.approx(0.625)
    # Each layer is strained in inverse proportion to its stiffness.
    assert solved.shares[0, :, :, 0] * weights[0].size == pytest.approx((0.4 / weights[0]) ** 2)
