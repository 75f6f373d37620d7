"""The last fraction of a pixel in placing a layout on its micrograph.

One affine map serves the whole pair. Anything freer would take the process's own placement errors out of the data.
"""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from gust_train.geometry.distance import signed_distance
from gust_train.imaging.layouts.frames import scale_of, shrunk, wide_blur

_POINTS, _ROUNDS, _SIDE = 20_000, 12, 1024
# Within this share of a border, an edge may be that of the pattern's end, or cut off.
_RIM = 0.015
# In parts of the features' width.
_BLURS = (0.1, 0.25, 0.6, 1.5)


def aligned(layout: np.ndarray, solid: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A better matrix from the layout to the segmented micrograph `solid`, which lays edges on edges.

    Growth and rounding are fitted alongside, or corners that all point one way would pull the layout after them.
    """
    points = _edge_points(layout)
    points = points[:, _inside(points, layout) & _inside(matrix @ points, solid)]
    if points.shape[1] < 50:
        return matrix
    nuisances = _densities(layout, points)
    points, nuisances = points[:, :: 1 + points.shape[1] // _POINTS], nuisances[:: 1 + points.shape[1] // _POINTS]
    field = cv2.GaussianBlur(signed_distance(solid, periodic=False), (0, 0), 1)
    fields = (field, *np.gradient(field)[::-1])
    centre, spread = points.mean(1), points[:2].std(1).max()
    to_unit = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, spread]]) / spread
    places, weights, matrix = (to_unit @ points).T, np.ones(points.shape[1]), matrix.copy()
    for _ in range(_ROUNDS):
        at = (matrix @ points)[1::-1]
        depth, across, down = (map_coordinates(each, at, order=1, mode="nearest")[:, None] for each in fields)
        terms = np.hstack([across * places, down * places, nuisances])
        # The damping holds still what the edges leave free, such as sliding along parallel lines.
        damping = np.diag([3e-3] * 6 + [1e-7] * nuisances.shape[1]) * weights.sum()
        step = np.linalg.solve((terms.T * weights) @ terms + damping, -(terms.T * weights) @ depth)
        matrix[:2] += step[:6].reshape(2, 3) @ to_unit
        # Cauchy weights, so that lost and stray features do not count.
        misfit = np.abs(depth + terms @ step)[:, 0]
        weights = 1 / (1 + (misfit / max(3.5 * np.median(misfit), 0.5, scale_of(matrix) / 2)) ** 2)
    return matrix


def _edge_points(layout: np.ndarray) -> np.ndarray:
    """`(3, points)`, midway between unlike neighbours."""
    (rows, columns), (lower, right) = (np.nonzero(np.diff(layout, axis=axis)) for axis in (0, 1))
    return np.stack([np.r_[columns, right + 0.5], np.r_[rows + 0.5, lower], np.ones(len(rows) + len(lower))])


def _inside(points: np.ndarray, picture: np.ndarray) -> np.ndarray:
    shares = points[:2].T / picture.shape[::-1]
    return (np.abs(shares - 0.5) < 0.5 - _RIM).all(1)


def _densities(layout: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`(points, terms)`: 1, and how much solid lies around each point, near and far."""
    small, to_small = shrunk(layout * np.uint8(255), _SIDE)
    share = small.astype(np.float32) / 255
    width = 2 * min(share.mean(), 1 - share.mean()) * layout.size / points.shape[1] * scale_of(to_small)
    at, sigmas = (to_small @ points)[1::-1], np.clip(width * np.array(_BLURS), 0.7, max(small.shape) / 4)
    blurs = [map_coordinates(wide_blur(share, sigma), at, order=1, mode="nearest") - 0.5 for sigma in sigmas]
    return np.stack([np.ones(points.shape[1]), *blurs], axis=1)
