"""Points where a patch is at half intensity, placed between its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from gust_train.imaging.patch import Patch
from gust_train.imaging.pose import Pose

_MOST_POINTS = 24_000
_SMOOTHING = 0.7
# What smoothing and differencing add to the variance of an edge's blur, in square pixels of the patch.
_OWN_VARIANCE = _SMOOTHING**2 + 1 / 3


@dataclass(frozen=True)
class Edges:
    points: np.ndarray
    """`(points, 2)` in the photo, in random order."""
    normals: np.ndarray
    """Of unit length, out of the solid."""
    blur: np.ndarray
    """The deviation, in the photo's pixels, of the Gaussian that leaves a step this steep."""

    @classmethod
    def of(cls, patch: Patch) -> "Edges":
        share = cv2.GaussianBlur(patch.share, (5, 5), _SMOOTHING)
        solid = share > 0.5
        found = []
        for step, crossed in (((1, 0), solid[:-1, 1:] != solid[:-1, :-1]), ((0, 1), solid[1:, :-1] != solid[:-1, :-1])):
            y, x = np.divmod(np.flatnonzero(crossed), crossed.shape[1])
            here, there = share[y, x], share[y + step[1], x + step[0]]
            found.append(np.column_stack([x, y]) + ((0.5 - here) / (there - here))[:, None] * step)
        points = np.concatenate([*found, np.zeros((1, 2))])
        points = points[np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]]

        def at(offset: np.ndarray) -> np.ndarray:
            return cv2.remap(share, (points + offset).astype(np.float32)[None], None, cv2.INTER_LINEAR)[0]

        downhill = np.column_stack([at(-step) - at(step) for step in np.eye(2)]) / 2
        slope = np.maximum(np.linalg.norm(downhill, axis=1), 1e-6)
        blur = np.sqrt(np.maximum(1 / (2 * np.pi * slope**2) - _OWN_VARIANCE, 0))
        return cls(patch.to_photo(points), downhill / slope[:, None], blur * patch.factor)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Edges":
        return Edges(self.points[chosen], self.normals[chosen], self.blur[chosen])

    def on(self, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """The points and normals on the block."""
        normals = self.normals @ pose.jacobian()
        return pose.to_block(self.points), normals / np.maximum(np.hypot(*normals.T), 1e-9)[:, None]


def sectors(normals: np.ndarray) -> np.ndarray:
    """The nearest of eight directions, from 0 along x to 2 along y."""
    return np.round(np.arctan2(normals[:, 1], normals[:, 0]) / (np.pi / 4)).astype(int) % 8


def cell_numbers(points: np.ndarray, grid: int) -> np.ndarray:
    """The cell that each point of a block lies in or nearest to, counted row by row."""
    column, row = np.floor(points + grid / 2).clip(0, grid - 1).astype(int).T
    return row * grid + column
