"""The geometry of a density plot, which a template draws as SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

WIDTH, HEIGHT = 260, 90
_BINS = 96
_TALLEST_PEAK = 2.5


@dataclass(frozen=True)
class Axis:
    """The values at a plot's left and right edges."""

    low: float
    high: float

    @classmethod
    def spanning(cls, values: Sequence[float]) -> "Axis":
        low, high = min(values), max(values)
        margin = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 1
        return cls(low - margin, high + margin)

    def across(self, value: float) -> float:
        return round(WIDTH * (value - self.low) / (self.high - self.low), 1)

    def ticks(self) -> list[tuple[float, str]]:
        marks = [(self.across(tick), f"{tick:.5g}") for tick in _ticks(self.low, self.high)]
        return [(position, text) for position, text in marks if 3 * len(text) < position < WIDTH - 3 * len(text)]


@dataclass(frozen=True)
class DensityPlot:
    """Positions run from 0 to `WIDTH` rightward and from 0 to `HEIGHT` downward."""

    outlines: dict[str, str]
    """The points of a polygon for each set of values."""
    interval: tuple[float, float] | None
    nominal: float
    limits: list[float]
    ticks: list[tuple[float, str]]


def density_plot(
    values: Mapping[str, np.ndarray],
    interval: Sequence[float] | None,
    nominal: float,
    limits: Sequence[float] = (),
    scaled_to: str | None = None,
) -> DensityPlot:
    """The axis spans all but the outermost values, the nominal value, and limits that lie near them.

    Peaks far above that of the values named `scaled_to` are cut off, so that they cannot flatten it.
    """
    curves = {label: _density(each) for label, each in values.items()}
    marks = [nominal, *(end for positions, _ in curves.values() for end in positions[[0, -1]])]
    reach = max(marks) - min(marks)
    near = [limit for limit in limits if min(marks) - reach <= limit <= max(marks) + reach]
    axis = Axis.spanning(marks + near)
    tallest = max(density.max() for _, density in curves.values())
    if scaled_to is not None:
        tallest = min(tallest, _TALLEST_PEAK * curves[scaled_to][1].max())
    outlines = {
        label: " ".join(
            f"{axis.across(x)},{HEIGHT * (1 - 0.92 * min(y / tallest, 1)):.1f}" for x, y in zip(*curve, strict=True)
        )
        for label, curve in curves.items()
    }
    return DensityPlot(
        outlines,
        None if interval is None else (axis.across(interval[0]), axis.across(interval[-1])),
        axis.across(nominal),
        [axis.across(limit) for limit in near],
        axis.ticks(),
    )


def _density(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A smoothed histogram, closed at both ends. It stops at the last value, so no stiffness looks negative."""
    low, first, third, high = np.quantile(values, [0.001, 0.25, 0.75, 0.999], method="nearest")
    if high - low <= 1e-9 * abs(high):
        low, high = (low + side * (1e-3 * abs(low) or 1e-3) for side in (-1, 1))
    counts, edges = np.histogram(values, _BINS, (low, high))
    step = edges[1] - edges[0]
    # Silverman's rule, for no more than the few hundred cells that widened draws may be repeats of.
    bandwidth = 0.67 * (third - first) * min(len(values), 1000) ** -0.2
    density = ndimage.gaussian_filter1d(counts / (len(values) * step), max(bandwidth / step, 0.6))
    return np.concatenate([[low], edges[:-1] + step / 2, [high]]), np.pad(density, 1)


def _ticks(low: float, high: float) -> list[float]:
    rough = (high - low) / 5.5
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
