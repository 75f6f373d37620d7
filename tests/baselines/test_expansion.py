import numpy as np
import pytest

from gust_train.baselines.expansion import KEPT_VARIANCE, gaussian_field


def covariance(height, width, length_1, length_2):
    rows, columns = np.divmod(np.arange(height * width), width)
    return np.exp(-(((columns[:, None] - columns) / length_1) ** 2 + ((rows[:, None] - rows) / length_2) ** 2) / 2)


def modes(height, width, length_1, length_2):
    """One row for each unit weight: the field is linear in its weights."""
    units = np.eye(height * width).reshape(-1, height, width)
    return gaussian_field(units, length_1, length_2).reshape(len(units), -1)


@pytest.mark.parametrize("lengths", [(0.5, 0.5), (5, 2), (1.5, 40), (200, 200)])
def test_covariance_is_the_closed_form(lengths):
    exact = covariance(12, 20, *lengths)
    factor = modes(12, 20, *lengths)
    np.testing.assert_allclose(factor.T @ factor, exact, atol=0.02)
    assert KEPT_VARIANCE <= (factor**2).sum() / len(exact) <= 1 + 1e-9


def test_keeps_the_fewest_leading_modes_of_the_whole_covariance():
    eigenvalues = np.linalg.eigvalsh(covariance(12, 20, 6, 3))[::-1]
    needed = np.argmax(eigenvalues.cumsum() >= KEPT_VARIANCE * eigenvalues.sum()) + 1
    variances = (modes(12, 20, 6, 3) ** 2).sum(1)
    np.testing.assert_allclose(np.sort(variances[variances > 0])[::-1], eigenvalues[:needed])


def test_the_same_weights_give_a_like_field_at_a_like_length():
    weights = np.random.default_rng(0).normal(size=(4, 64, 64))
    fields = np.array([gaussian_field(weights, length, length) for length in np.geomspace(2, 30, 30)])
    assert np.diff(fields, axis=0).std(axis=(1, 2, 3)).max() < 0.15
