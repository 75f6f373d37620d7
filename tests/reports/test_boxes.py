import numpy as np
import pytest

from gust_train.reports.boxes import box_plot
from gust_train.reports.densities import HEIGHT, WIDTH, density_plot


def test_a_box_has_its_quartiles_and_leaves_an_outlier_beyond_the_whisker():
    plot = box_plot({"a": [5, 10, 15, 20, 45]}, floor=0)
    at, box = {label: position for position, label in plot.ticks}, plot.boxes["a"]
    assert box.quartiles == pytest.approx([at["10"], (at["10"] + at["20"]) / 2, at["20"]], abs=0.1)
    assert box.whiskers == (box.values[0], at["20"])
    assert plot.floor == at["0"]


@pytest.mark.parametrize("value", [0, 0.9])
def test_equal_values_lie_in_the_middle(value):
    assert box_plot({"a": [value]}, value).boxes["a"].quartiles == [WIDTH / 2] * 3


def test_a_spike_does_not_flatten_the_true_density():
    values = {"true": np.random.default_rng(0).normal(10, 1, 500), "spike": np.full(500, 10.0)}
    outlines = density_plot(values, None, 10, scaled_to="true").outlines
    true, spike = (min(float(point.split(",")[1]) for point in points.split()) for points in outlines.values())
    assert 0 < spike < true < 0.7 * HEIGHT
