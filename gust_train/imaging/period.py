"""The size of a block's cells, from how its picture repeats. It needs neither the design nor the frame's width."""

from typing import NamedTuple

import cv2
import numpy as np

from gust_train.imaging.patch import Patch
from gust_train.imaging.pose import pixel_centres
from gust_train.imaging.rim import Rim

LEAST_REPETITION = 0.2

_WIDEST_FRAME = 2.0
_SIDE = 20


class Period(NamedTuple):
    cell: np.ndarray
    """Width and height, in the rim's units."""
    repetition: float
    """The share of the picture's variance that all cells have in common, beyond chance."""


def folded(lattice: np.ndarray, grid: int) -> np.ndarray:
    """A picture of a lattice as `(grid, grid, side, side)` cells."""
    side = len(lattice) // grid
    return lattice.reshape(grid, side, grid, side).swapaxes(1, 2)


def find_periods(patch: Patch, rim: Rim, grid: int) -> list[Period]:
    """The likeliest first. A design that repeats within its own cell gives several."""
    count = 48 * (grid + 1)
    square = patch.sample(patch.share, rim.pose.to_photo(pixel_centres(rim.half, count))).clip(0, 1)
    square = cv2.GaussianBlur(square, (0, 0), 1.0)

    def period(cell: np.ndarray) -> Period:
        steps = cell / _SIDE * count / (2 * rim.half)
        matrix = np.column_stack([np.diag(steps), (count - 1) / 2 - steps * (grid * _SIDE - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cells = folded(cv2.warpAffine(square, matrix, (grid * _SIDE,) * 2, flags=flags), grid)
        common = float(cells.mean(axis=(0, 1)).var() / (cells.var() + 1e-3))
        return Period(cell, (common - grid**-2) / (1 - grid**-2))

    step = 0.05 / grid
    sizes = 2 * rim.half / np.exp(np.arange(np.log(grid - 0.3), np.log(grid + 2 * _WIDEST_FRAME), step))
    scores = np.array([0, *(period(np.full(2, size)).repetition for size in sizes), 0])
    peaks = np.flatnonzero((scores[1:-1] >= scores[:-2]) & (scores[1:-1] > scores[2:]))
    peaks = peaks[np.argsort(-scores[peaks + 1])][:3]
    found = []
    for peak in peaks[scores[peaks + 1] > 0.6 * scores.max()]:
        best = period(np.full(2, sizes[peak]))
        # A frame may be wider on two sides than on the other two.
        for spacing, reach in ((step, 8), (step / 3, 2)):
            for axis in np.eye(2):
                tried = (period(best.cell * np.exp(axis * spacing * away)) for away in range(-reach, reach + 1))
                best = max(tried, key=lambda each: each.repetition - 0.1 * abs(np.log(each.cell[0] / each.cell[1])))
        found.append(best)
    return [each for each in found if each.repetition >= LEAST_REPETITION]
