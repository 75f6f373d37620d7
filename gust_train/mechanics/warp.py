"""The smooth warp that carries a cell onto its design.

It is bilinear between `KNOTS` × `KNOTS` knots that span the window, and need not be periodic. Iterated closest
points fit it under a Gaussian process prior, along with a growth of every edge, which is not a warp.
"""

import math
from typing import NamedTuple

import numpy as np

from gust_train.mechanics.fronts import TILE_ROWS, Front, eliminate
from gust_train.mechanics.outline import Outline, trace
from gust_train.native.compiling import entry_point, kernel
from gust_train.native.vectors import LANES, pointer_to

KNOTS = 5
# The unknowns are each knot's move down and right, then the growth of level and of upright edges.
_MOVES = 2 * KNOTS**2
_UNKNOWNS = _MOVES + 2
# Lengths are in pixels of a cell of this side, and grow with a larger one.
_SIDE = 64
# The misfit beyond which a point is a defect or a wrong pair, in each round.
_TOLERANCES = (7.0, 3.5, 2.0)
_FIRST_AMPLITUDE, _LEAST_AMPLITUDE = 3.0, 0.3
_CORRELATION_LENGTH = 24.0
# Larger than any one point's error, since neighbours err together.
_NOISE_VARIANCE = 0.8
_TIE = 1e6  # far stiffer than any data
# The two growths are free to be large, but nearly equal.
_GROWTH_PRECISION = np.linalg.inv(4.0 + 0.05 * np.eye(2))


class Warps(NamedTuple):
    moves: np.ndarray  # (n, KNOTS, KNOTS, 2): from a place in the cell to that in the design, pixels down and right
    growth: np.ndarray  # (n,): how far edges lie outside the design's, in pixels
    evidence: np.ndarray  # (n,): the chi-square by which the best periodic warp fits worse


def fit_warps(cells: np.ndarray, outline: Outline, shifts: np.ndarray) -> Warps:
    """Register (n, H, W) contiguous uint8 cells to their design's outline, starting from (n, 2) uniform moves."""
    knots = np.indices((KNOTS, KNOTS)).reshape(2, -1).T * _SIDE / (KNOTS - 1)
    squares = ((knots[:, None] - knots) ** 2).sum(axis=2)
    # The constant leaves a shift free, and the diagonal allows for what is finer than the knots.
    covariance = np.exp(-squares / (2 * _CORRELATION_LENGTH**2)) + 4 + 0.005 * np.eye(len(knots))
    move_precision = np.kron(np.linalg.inv(covariance), np.eye(2))
    scale = max(1.0, max(cells.shape[1:]) / _SIDE)
    unknowns = np.zeros((len(cells), _UNKNOWNS))
    evidence = _fit(cells, outline, shifts.astype(float), move_precision, scale, unknowns)
    moves = unknowns[:, :_MOVES].reshape(-1, KNOTS, KNOTS, 2) + shifts[:, None, None]
    return Warps(moves, unknowns[:, _MOVES:].mean(axis=1), evidence)


@kernel
def between_knots(position: float, size: int) -> tuple[int, float]:
    """The knot before a row or column, and the share of the way to the next. The window's border holds beyond it."""
    along = min(max((position + 0.5) / size, 0.0), 1.0) * (KNOTS - 1)
    knot = min(int(along), KNOTS - 2)
    return knot, along - knot


@entry_point
def _fit(
    cells: np.ndarray,
    outline: Outline,
    shifts: np.ndarray,
    move_precision: np.ndarray,
    scale: float,
    unknowns: np.ndarray,
) -> np.ndarray:
    # The normal equations: an upper triangle, then the right-hand side, then the padding that a front needs.
    system = np.empty((_UNKNOWNS + 2 + TILE_ROWS, (_UNKNOWNS + 2 + LANES) & -LANES))
    evidence = np.empty(len(cells))
    for index in range(len(cells)):
        points = trace(cells[index], round(2 * scale))
        amplitude = _FIRST_AMPLITUDE * scale
        for tolerance in _TOLERANCES:
            system.fill(0.0)
            for i in range(_MOVES):
                for j in range(_MOVES):
                    system[i, j] = move_precision[i, j] * (_NOISE_VARIANCE / amplitude**2)
            for i in range(2):
                for j in range(2):
                    system[_MOVES + i, _MOVES + j] = _GROWTH_PRECISION[i, j] * _NOISE_VARIANCE / scale**2
            _add_points(system, points, outline, shifts[index], unknowns[index], tolerance * scale)
            periodic = _factor(_made_periodic(system)) if tolerance == _TOLERANCES[-1] else 0.0
            evidence[index] = (_factor(system) - periodic) / (_NOISE_VARIANCE * scale**2)
            _substitute(system, unknowns[index])
            amplitude = max(_spread(unknowns[index]), _LEAST_AMPLITUDE * scale)
    return evidence


@kernel
def _add_points(
    system: np.ndarray, points: np.ndarray, outline: Outline, shift: np.ndarray, unknowns: np.ndarray, tolerance: float
) -> None:
    """Ask that each point, once moved, lies off its counterpart's tangent by the growth."""
    targets, nearest, margin = outline
    height, width = nearest.shape[1] - 2 * margin, nearest.shape[2] - 2 * margin
    for point in range(len(points)):
        top, below = between_knots(points[point, 0], height)
        left, beside = between_knots(points[point, 1], width)
        upper, lower = 2 * (top * KNOTS + left), 2 * ((top + 1) * KNOTS + left)
        a, b, c, d = (1 - below) * (1 - beside), (1 - below) * beside, below * (1 - beside), below * beside
        down = a * unknowns[upper] + b * unknowns[upper + 2] + c * unknowns[lower] + d * unknowns[lower + 2]
        right = a * unknowns[upper + 1] + b * unknowns[upper + 3] + c * unknowns[lower + 1] + d * unknowns[lower + 3]
        row, column = points[point, 0] + shift[0] + down, points[point, 1] + shift[1] + right
        row += margin - height * math.floor(row / height)
        column += margin - width * math.floor(column / width)
        target = nearest[int(points[point, 4]), int(row), int(column)]
        if target < 0:
            continue
        off_down, off_right = row - targets[target, 0], column - targets[target, 1]
        y, x = targets[target, 2], targets[target, 3]
        across, along = off_down * y + off_right * x, off_down * x - off_right * y
        misfit = across - y * y * unknowns[_MOVES] - x * x * unknowns[_MOVES + 1]
        weight = 1 / (1 + (misfit**2 + along**2 / 4) / tolerance**2) ** 2
        knots = (upper, upper + 1, upper + 2, upper + 3, lower, lower + 1, lower + 2, lower + 3)
        places = (*knots, _MOVES, _MOVES + 1, _UNKNOWNS)
        terms = (a * y, a * x, b * y, b * x, c * y, c * x, d * y, d * x, -y * y, -x * x, down * y + right * x - across)
        for i in range(10):
            equation, factor = pointer_to(system, places[i] * system.shape[1]), weight * terms[i]
            # Whole rows, since a fixed length unrolls.
            for j in range(11):
                equation[places[j]] += factor * terms[j]


@kernel
def _made_periodic(system: np.ndarray) -> np.ndarray:
    """A copy in which stiff springs tie the knots of opposite edges together."""
    tied = system.copy()
    for knot in range(KNOTS):
        for first, last in ((knot, knot + KNOTS * (KNOTS - 1)), (knot * KNOTS, knot * KNOTS + KNOTS - 1)):
            for axis in range(2):
                tied[2 * first + axis, 2 * first + axis] += _TIE
                tied[2 * last + axis, 2 * last + axis] += _TIE
                tied[2 * first + axis, 2 * last + axis] -= _TIE
    return tied


@kernel
def _factor(system: np.ndarray) -> float:
    """Factorize in place, and return the sum of squares that the solution explains."""
    system[_UNKNOWNS, _UNKNOWNS] = 0.0
    eliminate(Front(pointer_to(system, 0), len(system) - TILE_ROWS, system.shape[1]), np.intp(_UNKNOWNS))
    return -system[_UNKNOWNS, _UNKNOWNS]


@kernel
def _substitute(system: np.ndarray, solution: np.ndarray) -> None:
    size = len(solution)
    for row in range(size - 1, -1, -1):
        total = system[row, size]
        for known in range(row + 1, size):
            total -= system[row, known] * solution[known]
        solution[row] = total / system[row, row]


@kernel
def _spread(unknowns: np.ndarray) -> float:
    """The root mean square of the moves about their mean, in each direction."""
    down = right = squares = 0.0
    for knot in range(0, _MOVES, 2):
        down += unknowns[knot]
        right += unknowns[knot + 1]
        squares += unknowns[knot] ** 2 + unknowns[knot + 1] ** 2
    return math.sqrt(max(squares - (down**2 + right**2) / KNOTS**2, 0.0) / _MOVES)
