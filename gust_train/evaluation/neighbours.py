"""Scores from nearest neighbours: density and coverage (Naeem et al., 2020), and copying."""

import math

import numpy as np

NEIGHBOURS = 5
LEAST_CELLS_FOR_COPIES = 3
_COPY_RATIO = 3
# Far above rounding errors, and far below the difference that one pixel makes.
_TIE_BREAK = 1e-5


def density_and_coverage(sampled: np.ndarray, true: np.ndarray, seed: int = 0) -> tuple[float, float]:
    """Of two sets `(cells, features)`. It takes more than `NEIGHBOURS` true cells.

    Ties are broken at random, alike for both sets. Otherwise identical cells would have balls of radius zero, which
    hold either no sample or all of them, and a perfect model would not score `perfect_coverage` and a density of 1.
    """
    points = np.concatenate([true, sampled])
    nudge = _TIE_BREAK * max(np.linalg.norm(points, axis=1).max(), 1)
    points = np.column_stack([points, nudge * np.random.default_rng(seed).random((len(points), 3))])
    among_true, to_sampled = np.hsplit(_squared_distances(points[: len(true)], points), [len(true)])
    np.fill_diagonal(among_true, np.inf)
    radii = np.partition(among_true, NEIGHBOURS - 1)[:, NEIGHBOURS - 1]
    within = to_sampled < radii[:, None]
    return float(within.sum() / (NEIGHBOURS * len(sampled))), float(within.any(1).mean())


def perfect_coverage(samples: int, cells: int) -> float:
    """The expected coverage of `cells` true cells by `samples` more of them, whatever their distribution."""
    return 1 - math.prod((cells - rank) / (cells + samples - rank) for rank in range(1, NEIGHBOURS + 1))


def copied_shares(sampled: np.ndarray, training: np.ndarray) -> tuple[float, float]:
    """The share of samples that are copies, and of training cells that pass for copies of the others.

    Both sets are `(cells, pixels)`. A copy differs from one training cell in under a third as many pixels as from
    any other.
    """
    among_training = _squared_distances(training, training)
    np.fill_diagonal(among_training, np.inf)
    return _copied(_squared_distances(sampled, training)), _copied(among_training)


def _copied(distances: np.ndarray) -> float:
    nearest, second = np.partition(distances, 1)[:, :2].T
    return float(np.mean(_COPY_RATIO * nearest < second))


def _squared_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    distances = -2 * rows @ columns.T
    distances += np.square(rows).sum(1)[:, None]
    distances += np.square(columns).sum(1)
    return distances
