"""Smooth periodic fields over a unit cell, positive in solid, which place edges between pixels."""

import numpy as np
from scipy import ndimage

from gust_train.geometry.distance import signed_distance

_SUBPIXELS = 4


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    """Over the first two axes."""
    return ndimage.gaussian_filter(values.astype(float), sigma, mode="wrap", axes=(0, 1))


def smooth_field(design: np.ndarray) -> np.ndarray:
    """The distance to the edge, without the staircase of its pixels."""
    return blurred(signed_distance(design), 0.7)


def finer(field: np.ndarray) -> np.ndarray:
    return ndimage.zoom(field, _SUBPIXELS, order=1, mode="grid-wrap", grid_mode=True)


def occupancy(field: np.ndarray) -> np.ndarray:
    """The solid share of each pixel."""
    shares = np.clip(0.5 + _SUBPIXELS * finer(field), 0, 1)
    return shares.reshape(len(field), _SUBPIXELS, -1, _SUBPIXELS).mean((1, 3))


def local_ratio(amount: np.ndarray, support: np.ndarray, sigma: float) -> np.ndarray:
    """The amount per unit of support nearby. Where there is none nearby, that of a wider neighbourhood."""

    def pooled(values: np.ndarray) -> np.ndarray:
        return blurred(values, sigma) + 0.03 * blurred(values, 3 * sigma)

    return (pooled(amount).T / (pooled(support).T + 1e-6)).T


def edge_lengths(field: np.ndarray) -> np.ndarray:
    """The area that each pixel gains as the field rises by one."""
    return occupancy(field + 0.5) - occupancy(field - 0.5)


def solid_neighbours(design: np.ndarray) -> np.ndarray:
    """How many of the four pixels beside each are solid."""
    return np.sum([np.roll(design, step, axis) for step in (1, -1) for axis in (0, 1)], axis=0)
