import numpy as np
import pytest
from scipy import stats

from gust_train.evaluation.race import Race, Standing, Trial

DEFAULT = Trial("none", 1.0)
GRID = [DEFAULT, *(Trial(freeze, rate) for freeze in ("none", *"abcde") for rate in (1.0, 2.0, 3.0))]
GRID = list(dict.fromkeys(GRID))


def raced(scores, trials=GRID, folds=3, order=None):
    """`scores(trial, fold)` gives a fold's designs. `order` picks who of the ready trials runs next."""
    race = Race(trials, folds)
    while ready := [trial for trial in trials if race.standing(trial) == Standing.READY]:
        for trial in [ready[order.integers(len(ready))]] if order else ready:
            race.add(trial, scores(trial, race.done(trial)))
    assert all(race.standing(trial).is_over for trial in trials)
    return race


def noisy(seed, effects=None, noise=0.05, folds=3):
    """Designs differ far more than trials do, as real ones do."""
    generator = np.random.default_rng(seed)
    designs = generator.uniform(0.5, 1.5, (folds, 5))
    table = {
        trial: designs * (1 + (effects or {}).get(trial, 0) + noise * generator.normal(size=designs.shape))
        for trial in GRID
    }
    return lambda trial, fold: table[trial][fold].tolist()


def test_equal_trials_seldom_displace_the_default_though_the_best_looks_better():
    races = [raced(noisy(seed)) for seed in range(200)]
    assert np.mean([race.chosen != DEFAULT for race in races]) <= 0.06
    assert np.mean([min(gap.value for gap in race.gaps().values()) < 0 for race in races]) > 0.7


def test_a_real_gain_is_found_and_its_interval_holds_it():
    best = Trial("c", 2.0)
    races = [raced(noisy(seed, {best: -0.15})) for seed in range(40)]
    assert np.mean([race.chosen == best for race in races]) > 0.85
    assert np.mean([race.gap(best).low < -0.15 < race.gap(best).high for race in races]) > 0.85
    assert races[0].headline().startswith("c at 2 beats the default")


def test_the_interval_is_the_paired_t_interval_widened_for_six_strategies():
    race = raced(noisy(0))
    trial, gap = next(iter(race.gaps().items()))
    own, default = race.grading_scores(trial), race.grading_scores(DEFAULT)
    expected = np.array(stats.ttest_rel(own, default).confidence_interval(1 - 0.1 / 6)) / default.mean()
    assert len(own) == 10
    assert [gap.low, gap.high] == pytest.approx(expected)


def test_the_designs_that_choose_a_rate_do_not_grade_it():
    lucky, scores = Trial("a", 3.0), noisy(1, noise=0.001)
    race = raced(lambda trial, fold: [0.01] * 5 if (trial, fold) == (lucky, 0) else scores(trial, fold))
    assert race.standing(lucky) == Standing.FINISHED
    assert abs(race.gap(lucky).value) < 0.01
    assert race.chosen == DEFAULT
    assert race.headline().startswith("No strategy clearly beats")


def test_a_sure_but_tiny_gain_is_no_win():
    race = raced(noisy(0, {Trial("a", 1.0): -0.01}, noise=0.0001))
    assert race.gap(Trial("a", 1.0)).high < 0
    assert race.chosen == DEFAULT


def test_weak_rates_stop_after_tuning_and_weak_strategies_after_one_more_fold():
    race = raced(noisy(0, {Trial("b", 1.0): 0.5, Trial("b", 2.0): 0.9, Trial("b", 3.0): 0.9}, noise=0.01))
    assert (race.standing(Trial("b", 2.0)), race.done(Trial("b", 2.0))) == (Standing.OUTRUN, 1)
    assert (race.standing(Trial("b", 1.0)), race.done(Trial("b", 1.0))) == (Standing.BEHIND, 2)
    assert race.done(DEFAULT) == 3
    assert sum(map(race.done, GRID)) == race.trainings() < Race(GRID, 3).trainings() == 32


@pytest.mark.parametrize("folds", [2, 3, 6])
def test_the_order_of_results_changes_nothing(folds):
    scores = noisy(3, {Trial("b", rate): 0.2 for rate in (1.0, 2.0, 3.0)}, folds=folds)
    first, *others = (raced(scores, folds=folds, order=np.random.default_rng(seed)) for seed in range(4))
    assert all(other.scores == first.scores for other in others)


@pytest.mark.parametrize("fold", [0, 1, 2])
@pytest.mark.parametrize("failing", [DEFAULT, Trial("a", 1.0)])
def test_a_trial_that_diverges_holds_nobody_up_and_never_wins(failing, fold):
    scores = noisy(0, {Trial("a", 1.0): -0.5} if failing != DEFAULT else None, noise=0.001)
    race = raced(lambda trial, number: None if (trial, number) == (failing, fold) else scores(trial, number))
    assert race.standing(failing) == Standing.DIVERGED
    assert race.chosen == DEFAULT
