import numpy as np
import pytest
from hypothesis import given, strategies

import gust_train as gust
from gust_train.evaluation.score import crps, scaled_distance, score_stiffness, shape_measures


def test_distance_is_the_shift_in_true_deviations():
    true = np.random.default_rng(0).normal(1, 0.2, (500, 2))
    np.testing.assert_allclose(scaled_distance(true + np.array([0.1, -0.3]), true, 0.001), [0.1, 0.3] / true.std(0))


def test_distance_of_whole_numbers_without_scatter_uses_the_floor():
    assert scaled_distance(np.full((5, 1), 3), np.full((7, 1), 2), 0.5) == 2


def test_a_perfect_model_scores_the_stated_floor():
    distance, inside = score_stiffness(*np.random.default_rng(0).normal(size=(2, 256, 400)))
    assert distance.mean() == pytest.approx(0.11, abs=0.007)
    assert inside.mean() == pytest.approx(0.9, abs=0.012)


def test_shape_measures_of_a_ring_and_a_corner_neighbour():
    cell = np.zeros((1, 8, 8), np.uint8)
    cell[0, 1:4, 1:4], cell[0, 2, 2], cell[0, 4, 4] = 1, 0, 1
    assert shape_measures(cell).tolist() == [[9, 12 + 4 + 4, 2, 2]]


@given(strategies.integers(2, 30), strategies.integers(1, 30), strategies.integers(0, 1000))
def test_crps_agrees_with_its_definition(count, true_count, seed):
    sampled, true = np.split(np.random.default_rng(seed).normal(size=(count + true_count, 1)), [count])
    expected = np.abs(sampled - true.T).mean() - np.abs(sampled - sampled.T).sum() / (2 * count * (count - 1))
    assert crps(sampled, true) == pytest.approx(expected)


def test_the_score_tells_a_process_from_another():
    design = gust.designs(1, seed=2)
    true, same, other = (
        gust.synthesize(design, process, 128, seed=seed, block_size=1).fabricated
        for seed, process in enumerate(("resin", "resin", "etch"))
    )
    assert gust.score(same, true).distance.mean() < 0.3
    assert gust.score(other, true).distance.mean() > 3
