"""Wasserstein distances in the values' own unit, and how large chance alone makes them."""

import numpy as np

_SPLITS = 32


def wasserstein(sampled: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The Wasserstein-1 distance of each column. The numbers of rows may differ."""
    # Imported here because it takes seconds.
    import ot

    # POT gives its weights the type of the values, so whole numbers would all be at distance 0.
    return ot.wasserstein_1d(sampled.astype(float), true.astype(float), p=1)


def wasserstein_floor(true: np.ndarray, samples: int, seed: int = 0) -> np.ndarray:
    """The distance to expect in each column between two or more true rows and `samples` more of them.

    It is measured between random halves, and carried to the real counts by the law `sqrt(1 / n + 1 / m)`.
    """
    generator, count, half = np.random.default_rng(seed), len(true), len(true) // 2
    shuffled = np.hstack([generator.permutation(true) for _ in range(_SPLITS)])
    between_halves = wasserstein(shuffled[:half], shuffled[half:]).reshape(_SPLITS, -1).mean(0)
    return between_halves * np.sqrt((1 / samples + 1 / count) / (1 / half + 1 / (count - half)))
