"""A random field's law, by the likelihood of single pixels and of pairs of pixels."""

import numpy as np
from scipy import optimize, special

from gust_train.baselines.expansion import correlation
from gust_train.baselines.random_field import FieldLaw, smooth_distance
from gust_train.geometry.cellset import CellSet

_LEAST_AMPLITUDE, _LEAST_LENGTH = 0.005, 0.5
_LONGEST_IN_SIDES = 4
_LAGS = (1, 2, 4, 8, 16)
_PAIRS_PER_LAG = 2000
_BINS_PER_PIXEL = 50
# Every outcome keeps this chance, so that a stray pore far from any edge cannot decide the fit.
_STRAY = 1e-4
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)


def likeliest_law(cells: CellSet, seed: int) -> FieldLaw:
    """Single pixels give the offset and the amplitude; given those, pairs along each axis give its length."""
    distance = smooth_distance(cells)
    stacks = [cells.cells_of(index) for index in range(len(distance))]
    offset, amplitude = _edge_movement(distance, stacks)
    margin = (distance + offset) / amplitude
    rng = np.random.default_rng(seed % 2**64)
    length_1 = _row_length(margin, stacks, rng)
    length_2 = _row_length(margin.mT, [stack.mT for stack in stacks], rng)
    return FieldLaw(offset=offset, amplitude=amplitude, length_1=length_1, length_2=length_2)


def _edge_movement(distance: np.ndarray, stacks: list[np.ndarray]) -> tuple[float, float]:
    """The probit regression of a pixel's phase on its distance from the design's edge."""
    steps, bins = np.unique(np.rint(distance.ravel() * _BINS_PER_PIXEL), return_inverse=True)
    solid = np.bincount(bins, np.ravel([stack.sum(0) for stack in stacks]))
    void = np.bincount(bins, np.ravel([len(stack) - stack.sum(0) for stack in stacks]))

    def loss(point: np.ndarray) -> float:
        chance = special.ndtr((steps / _BINS_PER_PIXEL + point[0]) / np.exp(point[1]))
        return -(solid @ np.log(chance + _STRAY) + void @ np.log(1 - chance + _STRAY))

    side = max(distance.shape[1:])
    bounds = [(-side, side), np.log([_LEAST_AMPLITUDE, side])]
    options = {"initial_simplex": [[0, 0], [1, 0], [0, 1]]}
    offset, log_amplitude = optimize.minimize(loss, [0, 0], method="Nelder-Mead", bounds=bounds, options=options).x
    return float(offset), float(np.exp(log_amplitude))


def _row_length(margin: np.ndarray, stacks: list[np.ndarray], rng: np.random.Generator) -> float:
    """`margin` is `(designs, H, W)`: how many standard deviations the field must fall to make a pixel void."""
    width = margin.shape[2]
    pairs = [(lag, *_pairs(margin, stacks, lag, rng)) for lag in _LAGS]

    def loss(log_length: float) -> float:
        total = 0.0
        for lag, margins, counts in pairs:
            both = both_below(margins[0], margins[1], float(correlation(np.array(lag), np.exp(log_length))))
            left, right = special.ndtr(margins)
            chances = np.array([1 - left - right + both, right - both, left - both, both])
            total -= (counts * np.log(chances.clip(0) + _STRAY)).sum()
        return total

    bounds = np.log([_LEAST_LENGTH, _LONGEST_IN_SIDES * width])
    return float(np.exp(optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 0.01}).x))


def _pairs(
    margin: np.ndarray, stacks: list[np.ndarray], lag: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Margins `(2, pairs)` of pixels `lag` apart in a row, and counts `(4, pairs)` of cells with 00, 01, 10, 11."""
    margins, counts = [], []
    for own, stack in zip(margin, stacks, strict=True):
        # A pixel whose phase is all but certain says nothing about correlation.
        unsure = np.abs(own) < 2.5
        candidates = np.argwhere(unsure[:, :-lag] & unsure[:, lag:])
        rows, columns = candidates[rng.permutation(len(candidates))[: _PAIRS_PER_LAG // len(stacks) + 1]].T
        outcomes = 2 * stack[:, rows, columns] + stack[:, rows, columns + lag]
        margins.append([own[rows, columns], own[rows, columns + lag]])
        counts.append([(outcomes == outcome).sum(0) for outcome in range(4)])
    return np.concatenate(margins, axis=1, dtype=float), np.concatenate(counts, axis=1)


def both_below(first: np.ndarray, second: np.ndarray, rho: float) -> np.ndarray:
    """The chance that two standard normals of correlation `rho` are below `first` and `second`, each `(n,)`.

    Its derivative in `rho` is the joint density, which is integrated from 0 over the angle whose sine is `rho`.
    """
    half = np.arcsin(rho) / 2
    angles = half * (_NODES[:, None] + 1)
    exponent = (first**2 + second**2 - 2 * first * second * np.sin(angles)) / (2 * np.cos(angles) ** 2)
    return special.ndtr(first) * special.ndtr(second) + half / (2 * np.pi) * (_NODE_WEIGHTS @ np.exp(-exponent))
