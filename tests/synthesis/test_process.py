import numpy as np
import pytest
import torch
from scipy import stats

from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.process import load_process

from .shapes import streams_for

CELLS = 20_000
NORMAL = {"mean": 0, "std": 1}


def grow(amount, **options):
    return {"op": "grow", "amount": amount, **options}


def growth(*steps, scale=1):
    """What the steps add to a field of one pixel, in blocks of two cells."""
    draws = Draws(streams_for(CELLS), streams_for(CELLS, "blocks")[torch.arange(CELLS) // 2])
    canvas = Canvas(torch.zeros(CELLS, 1, 1), margin=0)
    return load_process({"steps": list(steps)}).apply(canvas, draws, scale).field.flatten().numpy()


def assert_shares(values, expected):
    found, counts = np.unique(values, return_counts=True)
    assert dict(zip(found.tolist(), counts / CELLS, strict=True)) == pytest.approx(expected, abs=0.012)


@pytest.mark.parametrize("shared", [0, 0.6, 1])
@pytest.mark.parametrize(
    ("law", "reference"),
    [({"mean": 1, "std": 0.5}, stats.norm(1, 0.5)), ({"low": -1, "high": 3}, stats.uniform(-1, 4))],
)
def test_continuous_laws_hold_whatever_is_shared(law, reference, shared):
    assert stats.kstest(growth(grow(law, shared=shared))[::2], reference.cdf).pvalue > 0.01


@pytest.mark.parametrize("mean", [0, 0.2, 3])
def test_poisson_law(mean):
    shares = np.bincount(growth(grow({"poisson": mean})).astype(int), minlength=8)[:8] / CELLS
    np.testing.assert_allclose(shares, stats.poisson.pmf(range(8), mean), atol=0.012)


def test_random_values_are_clipped_to_the_range_and_then_scaled():
    values = growth(grow({"mean": 8, "std": 2}), scale=2)
    assert values.max() == 16
    assert np.mean(values == 16) == pytest.approx(0.5, abs=0.012)


@pytest.mark.parametrize(("chance", "shares"), [(0, {0: 1}), (0.1, {0: 0.9, 1: 0.1}), (1, {1: 1})])
def test_chance(chance, shares):
    assert_shares(growth(grow(1, chance=chance)), shares)


def test_equal_steps_draw_apart():
    assert_shares(growth(grow(1, chance=0.5), grow(1, chance=0.5)), {0: 0.25, 1: 0.5, 2: 0.25})


def test_picks_are_even_and_with_replacement():
    assert_shares(growth({"pick": 2, "from": [grow(1), grow(4)]}), {2: 0.25, 5: 0.5, 8: 0.25})


def test_chances_multiply_through_nested_choices():
    step = {"chance": 0.8, "from": [grow(1, chance=0.5), {"from": [grow(2), grow(3)]}]}
    assert_shares(growth(step), {0: 0.4, 1: 0.2, 2: 0.2, 3: 0.2})


def test_a_step_picked_twice_draws_twice():
    assert growth({"pick": 4, "from": [grow(NORMAL)]}).std() == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("shared", [0, 0.3, 0.8, 1])
@pytest.mark.parametrize(
    ("step", "correlation"),
    [
        (grow(NORMAL), lambda shared: shared),
        ({"op": "smooth_noise", "amplitude": 1}, lambda shared: shared),
        (grow({"low": 0, "high": 1}), lambda shared: 6 / np.pi * np.arcsin(shared / 2)),
        (grow(1, chance=0.5), lambda shared: 2 / np.pi * np.arcsin(shared)),
        ({"from": [grow(1), grow(2)]}, lambda shared: 2 / np.pi * np.arcsin(shared)),
        ({"from": [grow(NORMAL)]}, lambda shared: 0),
    ],
    ids=["normal", "noise", "uniform", "chance", "pick", "not inherited"],
)
def test_shared_is_the_correlation_within_a_block_and_there_is_none_between(step, correlation, shared):
    first, second = growth(step | {"shared": shared}).reshape(-1, 2).T
    assert np.corrcoef(first, second)[0, 1] == pytest.approx(correlation(shared), abs=0.035)
    assert abs(np.corrcoef(first[1:], second[:-1])[0, 1]) < 0.035
