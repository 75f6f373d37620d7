import numpy as np
import pytest
from scipy import stats

from gust_train.evaluation.transport import wasserstein, wasserstein_floor


@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize("cells", [1, 11])
def test_distances_agree_with_scipy_for_whole_numbers_and_unequal_counts(kind, cells):
    generator = np.random.default_rng(0)
    sampled, true = generator.integers(50, size=(37, 3)).astype(kind), generator.integers(90, size=(cells, 3))
    expected = [stats.wasserstein_distance(*pair) for pair in zip(sampled.T, true.T, strict=True)]
    np.testing.assert_allclose(wasserstein(sampled, true), expected)


def test_a_shift_is_its_own_distance_and_not_its_square():
    values = np.random.default_rng(0).normal(size=(20, 2))
    np.testing.assert_allclose(wasserstein(values + np.array([3, -0.5]), values), [3, 0.5])


@pytest.mark.parametrize(("samples", "cells"), [(256, 256), (256, 9), (16, 200)])
@pytest.mark.parametrize("law", ["standard_normal", "standard_exponential"])
def test_the_floor_is_what_a_perfect_model_scores(law, samples, cells):
    draw = getattr(np.random.default_rng(0), law)
    true = draw((cells, 2000))
    perfect = wasserstein(draw((samples, 2000)), true).mean()
    assert wasserstein_floor(true[:, : 10_000 // cells], samples).mean() == pytest.approx(perfect, rel=0.15)


def test_the_floor_of_normal_values_has_its_closed_form():
    # Of a Brownian bridge: sqrt(2 / pi) times the integral of sqrt(F (1 - F)), which is 1.615.
    expected = np.sqrt(2 / np.pi) * 1.615 * np.sqrt(1 / 500 + 1 / 1000)
    true = np.random.default_rng(0).normal(size=(1000, 8))
    assert wasserstein_floor(true, 500).mean() == pytest.approx(expected, rel=0.06)
