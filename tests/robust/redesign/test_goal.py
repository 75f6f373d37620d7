import numpy as np
import pytest

import gust_train as gust
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import ENTRIES, properties_of
from gust_train.robust.redesign.goal import Goal, property_values
from gust_train.robust.specs import parse_specs

SOLID = properties_of(Material(2.0, 0.25).stiffness()[None], np.ones(1), 0)
GOALS = [Goal(1, "C11"), Goal(1, "C11", deviations=2), Goal(1, specs=parse_specs("C11>=0.3"))]


def test_the_bulk_modulus_of_a_solid_sheet():
    assert property_values(SOLID, "bulk") == pytest.approx(2.0 / (2 * (1 - 0.25)))


def test_figures_are_on_the_cautious_side():
    properties = {"C11": np.linspace(0, 1, 1001)}
    assert Goal(1, "C11", quantile=0.1).figure(properties) == pytest.approx(0.1)
    assert Goal(1, "C11", sign=-1, quantile=0.1).figure(properties) == pytest.approx(0.9)
    assert Goal(1, "C11", deviations=1).figure(properties) == pytest.approx(0.5 - 12**-0.5, abs=1e-3)
    assert Goal(1, specs=parse_specs("C11>=0.2, C11<0.5")).figure(properties) == pytest.approx(0.3, abs=2e-3)
    assert Goal(1, "C11").smoothed(properties["C11"])[0] == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_the_smoothed_figure_has_the_derivatives_that_it_states(goal):
    merits, change = np.random.default_rng(0).normal(0, 0.05, (2, 200))
    above, below = (goal.smoothed(merits + step * change)[0] for step in (1e-7, -1e-7))
    assert goal.smoothed(merits)[1] @ change == pytest.approx((above - below) / 2e-7, rel=1e-4)


def test_the_slopes_of_youngs_modulus_have_their_closed_form():
    (by_entry,), (by_volume,) = Goal(1, "E1").slopes(SOLID)
    expected = dict.fromkeys(ENTRIES, 0) | {"C11": 1, "C12": -2 * 0.25, "C22": 0.25**2}
    assert by_entry == pytest.approx(list(expected.values()), abs=1e-6)
    assert by_volume == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "one goal"),
        ({"maximize": "C11", "spec": "C22>0.1"}, "one goal"),
        ({"maximize": "stiffness"}, "no property"),
        ({"maximize": "C11", "max_volume": 40}, "--max-volume is 40"),
        ({"maximize": "C11", "max_volume": float("nan")}, "--max-volume is nan"),
        ({"maximize": "C11", "quantile": 5}, "--quantile is 5"),
        ({"maximize": "C11", "quantile": 0.1, "deviations": 2}, "--deviations"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(gust.InputError, match=message):
        gust.optimize(None, np.ones((8, 8)), **{"max_volume": 0.4} | options)
