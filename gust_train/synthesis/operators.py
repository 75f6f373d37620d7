"""The operators that a process may name, with the default and range of each parameter."""

from collections.abc import Callable
from dataclasses import dataclass

from gust_train.synthesis import defects, edges, warps
from gust_train.synthesis.canvas import Canvas

MOST_DEFECTS = 64


@dataclass(frozen=True)
class Parameter:
    """Without a default it must be given. Random values are clipped to the range."""

    default: float | None
    low: float
    high: float
    is_length: bool = False
    is_whole: bool = False


@dataclass(frozen=True)
class Operator:
    function: Callable[..., Canvas]
    parameters: dict[str, Parameter]

    @property
    def is_pointwise(self) -> bool:
        """Whether what it does within the window depends on nothing in the margin, nor on the margin's size."""
        return self.function in (edges.grow, edges.ripple, defects.holes, defects.pores, defects.particles)


def _length(high: float, default: float | None = None, low: float = 0) -> Parameter:
    return Parameter(default, low, high, is_length=True)


_OFFSET = _length(8, default=0, low=-8)
_SHIFT = _length(32, default=0, low=-32)
_STRETCH = Parameter(1, 0.1, 10)
_COUNT = Parameter(1, 0, MOST_DEFECTS, is_whole=True)

OPERATORS = {
    function.__name__: Operator(function, parameters)
    for function, parameters in (
        (warps.free_form, {"sigma": _length(32), "points": Parameter(6, 2, 16, is_whole=True)}),
        (warps.wobble, {"amplitude": _length(8), "length": _length(32, 12, low=1)}),
        (
            warps.misalign,
            {"right": _SHIFT, "up": _SHIFT, "turn": Parameter(0, -45, 45), "scale": Parameter(1, 0.5, 2)},
        ),
        (edges.grow, {"amount": _length(8, low=-8)}),
        (edges.dilate, {"radius": _length(8)}),
        (edges.erode, {"radius": _length(8)}),
        (edges.smooth, {"sigma": _length(6, 0.8)}),
        (edges.blur, {"sigma": _length(6), "stretch": _STRETCH, "level": Parameter(0.5, 0.02, 0.98)}),
        (
            edges.directional_growth,
            dict.fromkeys(("horizontal", "vertical", "diagonal", "underside"), _OFFSET),
        ),
        (edges.neighbourhood_growth, {"amount": _length(8, low=-8), "reach": _length(8, 4)}),
        (edges.smooth_noise, {"amplitude": _length(8), "length": _length(32, 6), "stretch": _STRETCH}),
        (edges.rough_noise, {"amplitude": _length(8), "length": _length(32, 1.5), "stretch": _STRETCH}),
        (
            edges.ripple,
            {"amplitude": _length(8), "period": _length(64, low=2), "angle": Parameter(0, -180, 180)},
        ),
        (
            defects.holes,
            {"count": _COUNT, "depth": _length(64, 8), "size": _length(16, 3), "size_std": _length(16, 1)},
        ),
        (defects.pores, {"count": _COUNT, "radius": _length(16, 1.5)}),
        (defects.particles, {"count": _COUNT, "radius": _length(16, 1.5)}),
        (defects.breaks, {"count": _COUNT, "width": _length(16, 2.5), "thinner_than": _length(32, 10)}),
        (defects.bridges, {"count": _COUNT, "width": _length(16, 2), "narrower_than": _length(32, 12)}),
    )
}
