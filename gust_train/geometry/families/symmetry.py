"""The symmetries that a design may have about its centre."""

from enum import Enum

import numpy as np

_MIRROR_X = ((-1, 0), (0, 1))
_MIRROR_Y = ((1, 0), (0, -1))
_DIAGONAL = ((0, 1), (1, 0))
_HALF_TURN = ((-1, 0), (0, -1))
_QUARTER_TURN = ((0, -1), (1, 0))


class Symmetry(Enum):
    """A value lists maps of (x, y), each of which doubles the images made by those before it."""

    NONE = ()
    ONE_MIRROR = (_MIRROR_X,)
    HALF_TURN = (_HALF_TURN,)
    QUARTER_TURN = (_HALF_TURN, _QUARTER_TURN)
    MIRRORS = (_MIRROR_X, _MIRROR_Y)
    SQUARE = (_MIRROR_X, _MIRROR_Y, _DIAGONAL)

    def __init__(self, *maps: tuple[tuple[int, int], tuple[int, int]]) -> None:
        # Not `value`, which for an empty tuple is a bare object in Python 3.11.2, Debian 12's.
        self.maps = maps

    @property
    def orthotropic(self) -> bool:
        return _MIRROR_Y in self.maps

    @property
    def fourfold(self) -> bool:
        return self in (Symmetry.QUARTER_TURN, Symmetry.SQUARE)

    def impose(self, image: np.ndarray, combine: np.ufunc = np.logical_or) -> np.ndarray:
        """Combine a square array with all its images; by default, the union of the solid."""
        for (xx, xy), (yx, yy) in self.maps:
            mapped = image[::yy, ::xx] if xx else image.T[::yx, ::xy]
            image = combine(image, mapped)
        return image

    def images(self, points: np.ndarray) -> np.ndarray:
        """Points (n, 2) followed by all their images."""
        for matrix in self.maps:
            points = np.concatenate([points, points @ np.array(matrix)])
        return points
