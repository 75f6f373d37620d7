"""The few designs of a library that show a printer the most kinds of strut and gap."""

import math

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.topology import connectivity
from gust_train.native.compiling import entry_point, kernel

DIRECTIONS = 8
# Classes of width, as shares of the cell's side, in equal ratios. The first and last are open-ended.
WIDTHS, _NARROW, _WIDE = 8, 1 / 64, 1 / 2
_BATCH_PIXELS = 2**24


def choose_designs(library: CellSet, count: int) -> np.ndarray:
    """Indices in the library's order, of distinct designs. Those that hold together are taken before any other.

    Each pick adds most to the sum, over kinds of edge, of the root of how much of that kind is covered. The root
    makes a missing kind worth more than more of a common one.
    """
    distinct = np.unique(library.first_listings())
    if count > len(distinct):
        raise InputError(f"--choose is {count}, and there are {len(distinct):,} different designs. Choose fewer.")
    shares, sound = [], []
    for batch in np.array_split(distinct, min(len(distinct), math.ceil(library.nominal.size / _BATCH_PIXELS))):
        designs = library.nominal[batch]
        joints = connectivity(designs)
        sound.append(joints.connected & (joints.loose_pixels == 0))
        shares.append(edge_kinds(designs).reshape(len(designs), -1))
    kinds, preferred = np.concatenate(shares), np.concatenate(sound)
    covered, left = np.zeros_like(kinds[0]), np.ones(len(kinds), bool)
    for _ in range(count):
        eligible = left & preferred if (left & preferred).any() else left
        best = np.where(eligible, np.sqrt(covered + kinds).sum(axis=1), -1).argmax()
        covered += kinds[best]
        left[best] = False
    return distinct[~left]


def edge_kinds(designs: np.ndarray) -> np.ndarray:
    """`(designs, 2, WIDTHS, DIRECTIONS)`: the share of each design's edge by what lies across it.

    The axes are gap or strut, its width at right angles to the edge, and that angle anticlockwise from direction 1.
    """
    counts = np.zeros((len(designs), 2, WIDTHS, DIRECTIONS), np.float32)
    for design, tally in zip(designs, counts, strict=True):
        _count_edges(design, tally)
    counts /= counts.sum(axis=(1, 2, 3), keepdims=True).clip(min=1)
    return counts


@entry_point
def _count_edges(design: np.ndarray, tally: np.ndarray) -> None:
    side = len(design)
    for row in range(side):
        for column in range(side):
            for down, right in ((0, 1), (1, 0)):
                first = design[row, column]
                if first == design[(row + down) % side, (column + right) % side]:
                    continue
                dy, dx = _normal(design, row, column, down, right)
                direction = round(math.atan2(-dy, dx) / math.pi * DIRECTIONS) % DIRECTIONS
                for phase in range(2):
                    sign = -1 if phase == first else 1
                    width = _run(design, row + down / 2, column + right / 2, sign * dy, sign * dx, phase)
                    rank = int(WIDTHS * math.log(width / side / _NARROW) / math.log(_WIDE / _NARROW))
                    # A slanted edge has more pixel sides for its length.
                    tally[phase, min(max(rank, 0), WIDTHS - 1), direction] += 1 / (abs(dy) + abs(dx))


@kernel
def _normal(design: np.ndarray, row: int, column: int, down: int, right: int) -> tuple[float, float]:
    """The unit vector (down, right) across the edge after this pixel, from the gradient in a window around it."""
    side = len(design)
    across = along = 0.0
    for ahead in range(-2, 4):
        for aside in range(-2, 3):
            y, x = row + ahead * down + aside * right, column + ahead * right + aside * down
            if design[y % side, x % side] != design[row, column]:
                weight = max(0.0, 1 - ((ahead - 0.5) ** 2 + aside**2) / 9) ** 2
                across += weight * (ahead - 0.5)
                along += weight * aside
    across = max(across, 0.1)
    length = math.hypot(across, along)
    return (across * down + along * right) / length, (across * right + along * down) / length


@kernel
def _run(design: np.ndarray, y: float, x: float, dy: float, dx: float, phase: int) -> int:
    """Pixels of this phase along a ray from an edge, up to half a cell."""
    side, length = len(design), 1
    while length < side * _WIDE:
        if design[round(y + (length + 0.5) * dy) % side, round(x + (length + 0.5) * dx) % side] != phase:
            break
        length += 1
    return length
