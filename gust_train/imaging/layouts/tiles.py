"""Where square tiles go in the part of a layout that a micrograph shows."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SIDES = (1024, 768, 512, 384, 256, 192, 128, 96, 64, 48, 32)
_LEAST_COVER, _STRIDE = 0.8, 4


@dataclass(frozen=True)
class Outline:
    """A convex region, by the first column in each row and the one after its last."""

    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of(cls, region: np.ndarray) -> "Outline":
        return cls(region.argmax(1), (region.shape[1] - region[:, ::-1].argmax(1)) * region.any(1))

    @property
    def area(self) -> int:
        return int((self.stops - self.starts).sum())

    def corners(self, side: int) -> list[tuple[int, int]]:
        """The row and column of each tile. They overlap, so that every place has surroundings in one of them."""
        if len(self.starts) < side:
            return []
        starts, stops = sliding_window_view(self.starts, side).max(1), sliding_window_view(self.stops, side).min(1)
        tops = np.flatnonzero(stops - starts >= side)
        if not len(tops):
            return []
        return [
            (top, left)
            for top in _spread(tops[0], tops[-1], side)
            for left in _spread(starts[top], stops[top] - side, side)
        ]

    def covered(self, side: int) -> int:
        """About how many pixels the tiles cover."""
        cover = np.zeros((len(self.starts) // _STRIDE, self.stops.max() // _STRIDE), bool)
        for top, left in self.corners(side):
            cover[top // _STRIDE : (top + side) // _STRIDE, left // _STRIDE : (left + side) // _STRIDE] = True
        return int(cover.sum()) * _STRIDE**2


def _spread(first: int, last: int, side: int) -> list[int]:
    if last < first:
        return []
    return np.linspace(first, last, 1 + int(np.ceil((last - first) / (side * 7 / 8)))).round().astype(int).tolist()


def largest_side(outlines: list[Outline]) -> int:
    """Large tiles show a model the most surroundings, so the largest that still cover most of every region."""
    fitting = (side for side in SIDES if all(each.covered(side) >= _LEAST_COVER * each.area for each in outlines))
    return next(fitting, SIDES[-1])
