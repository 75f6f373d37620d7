"""Where a block lies in a photo.

A photo's points are `(x, y)` in pixels, with the first pixel's centre at 0. A block's are in cells from its centre,
with y down. Small lengths on a block are in `FINE`ths of a cell, whatever the resolution of the output.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

FINE = 64
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)
"""Clockwise from the top left."""
ORIENTATIONS = range(8)
"""0 to 3 are anticlockwise quarter turns; 4 to 7 are the same after mirroring left and right."""

_QUARTER_TURN = np.array([(0.0, 1.0), (-1.0, 0.0)])


def oriented(pictures: np.ndarray, orientation: int, axes: tuple[int, int] = (-2, -1)) -> np.ndarray:
    return np.rot90(np.flip(pictures, axes[1]) if orientation >= 4 else pictures, orientation % 4, axes)


def orientation_matrix(orientation: int) -> np.ndarray:
    """What `oriented` does to a point."""
    return np.linalg.matrix_power(_QUARTER_TURN, orientation % 4) @ np.diag([-1 if orientation >= 4 else 1, 1])


def projected(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.reshape(-1, 1, 2), homography).reshape(points.shape)


def pixel_centres(half: float, count: int) -> np.ndarray:
    """`(count, count, 2)` points that cover the square from `-half` to `half`."""
    along = ((np.arange(count, dtype=np.float32) + 0.5) / count * 2 - 1) * np.float32(half)
    return np.stack(np.meshgrid(along, along), axis=-1)


@dataclass(frozen=True)
class Pose:
    """Radial lens distortion about the photo's centre, and then a homography."""

    size: tuple[int, int]
    homography: np.ndarray
    """From undistorted points, in half diagonals from the photo's centre, to the block."""
    lens: float = 0.0
    """A point at radius r belongs at r (1 + lens r²)."""

    @classmethod
    def of_corners(cls, size: tuple[int, int], corners: np.ndarray, half: float) -> "Pose":
        centred = cls(size, np.eye(3)).to_block(corners)
        return cls(size, cv2.getPerspectiveTransform(centred.astype(np.float32), (half * SQUARE).astype(np.float32)))

    @property
    def half_diagonal(self) -> float:
        return float(np.hypot(*self.size)) / 2

    def to_block(self, points: np.ndarray) -> np.ndarray:
        centred = (points - (np.array(self.size) - 1) / 2) / self.half_diagonal
        return projected(self.homography, centred * (1 + self.lens * _squared(centred))[..., None])

    def to_photo(self, points: np.ndarray) -> np.ndarray:
        straight = projected(np.linalg.inv(self.homography), points)
        # Beyond this a negative lens folds the picture over, and has no inverse.
        squared = np.maximum(self.lens * _squared(straight), -0.14)
        ratio = np.ones_like(squared)
        for _ in range(3):
            ratio -= (ratio + squared * ratio * ratio * ratio - 1) / np.maximum(1 + 3 * squared * ratio * ratio, 0.1)
        x, y = straight[..., 0], straight[..., 1]
        ratio *= self.half_diagonal
        return np.stack([x * ratio + (self.size[0] - 1) / 2, y * ratio + (self.size[1] - 1) / 2], axis=-1)

    def then(self, linear: np.ndarray, shift: np.ndarray | float = 0.0) -> "Pose":
        """With the block's points multiplied by a matrix `(2, 2)`, and then shifted."""
        change = np.eye(3)
        change[:2, :2], change[:2, 2] = linear, shift
        return replace(self, homography=change @ self.homography)

    def jacobian(self) -> np.ndarray:
        """`(2, 2)`: the photo's pixels per cell, at the block's centre."""
        steps = 0.01 * np.eye(2)
        return (self.to_photo(steps) - self.to_photo(-steps)).T / 0.02

    def cell_pixels(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.jacobian()))))


def _squared(points: np.ndarray) -> np.ndarray:
    return points[..., 0] ** 2 + points[..., 1] ** 2
