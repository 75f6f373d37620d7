import numpy as np
import pytest

from gust_train.evaluation.intervals import HeldOut, error_unit, fit_errors, widened


def held_out(count, error, seed=0):
    """A model whose mean is off by `error` standard deviations, differently for each design."""
    generator = np.random.default_rng(seed)
    return [
        HeldOut(
            {"C11": scale},
            {"C11": scale * generator.normal(1, 0.05, 192)},
            {"C11": scale * generator.normal(1 + 0.05 * error * generator.normal(), 0.05, 64)},
        )
        for scale in generator.uniform(0.01, 1, count)
    ]


@pytest.mark.parametrize("count", [50, 1000, 20_000])
def test_widening_adds_the_variance_and_keeps_the_mean(count):
    samples = np.random.default_rng(0).normal(5, 0.3, count)
    moved = widened("C11", samples, 0.4)
    assert moved.mean() == pytest.approx(samples.mean(), abs=0.002)
    assert moved.var() == pytest.approx(samples.var() + 0.16, rel=0.03)


def test_widening_keeps_values_physical():
    samples = np.array([0, 0.01, 0.99, 0.99])
    moved = widened("volume_fraction", samples, 0.5)
    assert (moved.min(), moved.max()) == (0, 1)
    assert not moved[: len(moved) // 4].any()
    assert widened("C12", samples, 0.5).min() < 0


def test_a_model_without_scatter_still_has_an_error():
    assert error_unit(np.full(100, 0.3), nominal=0.2) == pytest.approx(np.hypot(0.005, 0.0009))


@pytest.mark.parametrize("error", [0, 1, 3])
def test_the_error_is_recovered_and_the_intervals_hold(error):
    fit = fit_errors(held_out(80, error))
    assert fit.errors["C11"] == pytest.approx(error, abs=0.3, rel=0.2)
    assert 1 - fit.below.mean() - fit.above.mean() == pytest.approx(0.9, abs=0.035)


def test_few_designs_are_drawn_toward_caution():
    assert fit_errors(held_out(5, 0)).errors["C11"] > max(0.45, 1.5 * fit_errors(held_out(60, 0)).errors["C11"])


def test_a_bias_shows_in_its_own_tail():
    designs = [HeldOut(each.nominal, each.sampled, {"C11": 0.9 * each.true["C11"]}) for each in held_out(12, 0)]
    fit = fit_errors(designs)
    assert fit.below.mean() > 0.04 > 0.002 > fit.above.mean()
