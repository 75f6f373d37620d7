"""The patch of lattice on which a process acts: one cell and a margin of its neighbours, on a fine grid.

Lengths are in units of 1/64 of the cell's shorter side, so they are pixels at the usual resolution.
"""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gust_train.geometry.distance import signed_distance

_UNITS_PER_SIDE = 64
_SUBPIXELS = 2
_MARGIN = 10


class Bed:
    """A design among its neighbours. Fields are float32 `[row, column]`; `y` points down and `x` right."""

    def __init__(self, design: np.ndarray) -> None:
        pixel = _UNITS_PER_SIDE / min(design.shape)
        self.step = pixel / _SUBPIXELS
        self._margin = round(_MARGIN / self.step)
        rows, columns = (np.arange(-self._margin, n * _SUBPIXELS + self._margin) + 0.5 for n in design.shape)
        self._indices = np.indices((len(rows), len(columns)), dtype=np.float32)
        self.y = (rows * self.step).astype(np.float32)[:, None]
        self.x = (columns * self.step).astype(np.float32)[None, :]
        centres = np.meshgrid(rows / _SUBPIXELS - 0.5, columns / _SUBPIXELS - 0.5, indexing="ij")
        distance = signed_distance(design) * np.float32(pixel)
        self.depth = ndimage.map_coordinates(distance, centres, order=1, mode="grid-wrap")
        """Signed distance to the drawn edge, positive in solid."""
        self.solid = self.coverage(self.depth)
        self.inside = np.zeros(self.depth.shape, bool)
        """True in the cell itself, False in the margin."""
        self._window(self.inside)[:] = True

    def coverage(self, depth: np.ndarray) -> np.ndarray:
        """The solid share of each grid point, from a signed distance."""
        return np.clip(0.5 + depth / self.step, 0, 1)

    def blur(self, field: np.ndarray, sigma: float) -> np.ndarray:
        return ndimage.gaussian_filter(field, sigma / self.step, truncate=3)

    def distance_to(self, marked: np.ndarray) -> np.ndarray:
        """Distance to the region of marked grid points, negative within it."""
        return -self.step * signed_distance(marked, periodic=False)

    def noise(self, random: Generator, length: float) -> np.ndarray:
        """A non-periodic Gaussian field of unit variance: white noise under a Gaussian of sigma `length`."""
        down, across = (_smoother(size, self.step, length) for size in self.depth.shape)
        return down @ random.standard_normal((down.shape[1], across.shape[1]), np.float32) @ across.T

    def moved(self, field: np.ndarray, down: np.ndarray | float, right: np.ndarray | float) -> np.ndarray:
        """The field carried along by a small displacement."""
        origins = self._indices[0] - down / self.step, self._indices[1] - right / self.step
        return ndimage.map_coordinates(field, origins, order=1, mode="nearest")

    def warped(self, field: np.ndarray, random: Generator, size: float, length: float) -> np.ndarray:
        """The field under a smooth random displacement, of standard deviation `size` along each axis."""
        return self.moved(field, size * self.noise(random, length), size * self.noise(random, length))

    def points(self, where: np.ndarray, count: int, random: Generator) -> np.ndarray:
        """`(count, 2)` random `y, x` among the marked grid points; none where nothing is marked."""
        marked = np.flatnonzero(where)
        rows, columns = np.divmod(random.choice(marked, count if len(marked) else 0), where.shape[1])
        return np.column_stack([self.y[rows, 0], self.x[0, columns]])

    def scattered(self, where: np.ndarray, density: float, random: Generator) -> np.ndarray:
        """A Poisson process on the marked grid points, with `density` points per square unit."""
        return self.points(where, random.poisson(density * np.count_nonzero(where) * self.step**2), random)

    def discs(self, centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """Signed distance to a union of discs, positive inside. It is only valid near them."""
        depth = np.full_like(self.depth, -np.inf)
        for (y, x), radius in zip(centres.tolist(), radii.tolist(), strict=True):
            reach = np.array([-1, 1]) * (radius + 4 * self.step)
            rows, columns = (
                slice(*self.y[:, 0].searchsorted(y + reach)),
                slice(*self.x[0].searchsorted(x + reach)),
            )
            patch = depth[rows, columns]
            np.maximum(patch, radius - np.hypot(self.y[rows] - y, self.x[:, columns] - x), out=patch)
        return depth

    def pixels(self, level: np.ndarray) -> np.ndarray:
        """The cell as uint8 `(H, W)`, from a field that is positive in solid."""
        # Clipping keeps one grid point far from the edge from outvoting the rest of its pixel.
        window = np.clip(self._window(level), -2 * self.step, 2 * self.step)
        total = sum(window[row::_SUBPIXELS, column::_SUBPIXELS] for row, column in np.ndindex(2 * (_SUBPIXELS,)))
        return np.asarray(total > 0, np.uint8)

    def _window(self, field: np.ndarray) -> np.ndarray:
        return field[self._margin : -self._margin, self._margin : -self._margin]


@lru_cache(maxsize=128)
def _smoother(size: int, step: float, length: float) -> np.ndarray:
    """`(size, knots)` Gaussian weights with rows of unit norm. Knots lie `length` apart and overhang."""
    positions = np.arange(size) * step / length
    offsets = positions[:, None] - np.arange(-3, positions[-1] + 4)
    weights = np.where(np.abs(offsets) < 5, np.exp(-0.5 * offsets**2), 0)
    return (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)
