"""The truncated Karhunen-Loève expansion of a Gaussian field with squared-exponential covariance."""

from functools import lru_cache

import numpy as np

KEPT_VARIANCE = 0.999


def correlation(distance: np.ndarray, length: float) -> np.ndarray:
    return np.exp(-0.5 * (distance / length) ** 2)


@lru_cache(maxsize=4)
def _axis_modes(size: int, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues `(size,)` in descending order, and their vectors as the columns of `(size, size)`."""
    positions = np.arange(size)
    values, vectors = np.linalg.eigh(correlation(positions[:, None] - positions, length))
    # An eigenvector's sign is arbitrary. Once fixed, the same weights give a field that varies smoothly with length.
    vectors *= np.where(vectors[0] < 0, -1, 1)
    return values[::-1].clip(0), vectors[:, ::-1]


def gaussian_field(weights: np.ndarray, length_1: float, length_2: float) -> np.ndarray:
    """Standard normal `weights` `(n, H, W)` as `n` fields of unit variance, which do not wrap around.

    The correlation lengths are in pixels: `length_1` along a row and `length_2` along a column. The covariance
    is separable, so each mode is the product of two 1-D modes. The largest that hold `KEPT_VARIANCE` are kept.
    """
    (down_values, down), (across_values, across) = map(_axis_modes, weights.shape[1:], (length_2, length_1))
    variances = np.outer(down_values, across_values)
    descending = np.sort(variances, axis=None)[::-1]
    least = descending[np.searchsorted(descending.cumsum(), KEPT_VARIANCE * descending.sum())]
    kept = variances >= least
    rows, columns = kept[:, 0].sum(), kept[0].sum()
    scaled = (weights * np.sqrt(variances * kept))[:, :rows, :columns]
    return np.ascontiguousarray(down[:, :rows]) @ scaled @ np.ascontiguousarray(across[:, :columns].T)
