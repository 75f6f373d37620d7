"""The geometry of a box plot, which a template draws as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gust_train.reports.densities import Axis


@dataclass(frozen=True)
class Box:
    """Positions across the plot. Whiskers end at the last value within 1.5 boxes of the box."""

    quartiles: list[float]
    whiskers: tuple[float, float]
    values: list[float]


@dataclass(frozen=True)
class BoxPlot:
    boxes: dict[str, Box]
    floor: float | None
    ticks: list[tuple[float, str]]


def box_plot(values: Mapping[str, Sequence[float]], floor: float | None) -> BoxPlot:
    axis = Axis.spanning([*(value for each in values.values() for value in each), *([] if floor is None else [floor])])
    boxes = {}
    for label, each in values.items():
        first, median, third = np.quantile(each, [0.25, 0.5, 0.75])
        reach = 1.5 * (third - first)
        near = [first, third, *(value for value in each if first - reach <= value <= third + reach)]
        boxes[label] = Box(
            [axis.across(value) for value in (first, median, third)],
            (axis.across(min(near)), axis.across(max(near))),
            [axis.across(value) for value in each],
        )
    return BoxPlot(boxes, None if floor is None else axis.across(floor), axis.ticks())
