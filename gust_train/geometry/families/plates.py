"""Plates with holes: circles, ellipses, rectangles, slots, crosses, stars and polygons."""

import itertools

import numpy as np
from numpy.random import Generator

from gust_train.geometry.families.drawing import blank, fill, oval, pick, rotated
from gust_train.geometry.families.symmetry import Symmetry

_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)], float)


def large_holes(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """One hole at the centre, and often a smaller one at the corners."""
    holes, radius = blank(size), rng.uniform(0.24, 0.48)
    fill(holes, outline(rng, radius, symmetry))
    if rng.random() < 0.6:
        fill(holes, 0.5 + outline(rng, rng.uniform(0.3, 1) * (0.66 - radius), symmetry))
    return ~symmetry.impose(holes)


def scattered_holes(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """Holes of mixed shapes, most of them on the axes and borders. Those that overlap merge."""
    holes = blank(size)
    for _ in range(rng.integers(2, 5 if symmetry.maps else 8)):
        centre = np.where(rng.random(2) < 0.35, rng.uniform(-0.5, 0.5, 2), rng.integers(2, size=2) / 2)
        fill(holes, centre + outline(rng, rng.uniform(0.08, 0.3), symmetry))
    return ~symmetry.impose(holes)


def hole_arrays(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """One shape in rows and columns, evenly spaced or drawn towards the centre."""
    counts = np.array(pick(rng, ((1, 2), (1, 2), (1, 3), (1, 4), (2, 2), (2, 2), (2, 3), (3, 3))))
    if symmetry.fourfold:
        counts[:] = min(counts[1], 3)
    pitch = pick(rng, (1, rng.uniform(0.8, 1))) / counts
    hole = outline(rng, 1, symmetry)
    hole *= (pitch - 0.06) / 2 * rng.uniform(0.6, 1, 2) / np.abs(hole).max(axis=0)
    stagger = pick(rng, (0, 0, 0.5)) * (counts[1] % 2) * (not symmetry.fourfold)
    holes = blank(size)
    for column, row in itertools.product(*map(range, counts)):
        fill(holes, hole + pitch * ((column + stagger * (row % 2), row) - (counts - 1) / 2))
    return ~symmetry.impose(holes)


def outline(rng: Generator, radius: float, symmetry: Symmetry) -> np.ndarray:
    """The corners (n, 2) of a random shape about the origin that reaches about `radius` along its axes."""
    shape = pick(rng, (_ellipse, _ellipse, _rectangle, _rectangle, _rounded, _slot, _cross, _star, _polygon))
    upright = pick(rng, (0, 0, 0, 0, 2, 2, 2, 2, 1)) * np.pi / 4
    return rotated(radius * shape(rng), upright if symmetry.orthotropic else rng.uniform(0, 2 * np.pi))


def _aspect(rng: Generator) -> tuple[float, float]:
    return 1, min(1, rng.uniform(0.3, 1.4))


def _ellipse(rng: Generator) -> np.ndarray:
    return oval() * _aspect(rng)


def _rectangle(rng: Generator) -> np.ndarray:
    return _SQUARE * _aspect(rng)


def _rounded(rng: Generator) -> np.ndarray:
    return oval(pick(rng, (1, 1.4, 3, 5))) * _aspect(rng)


def _slot(rng: Generator) -> np.ndarray:
    half_width = rng.uniform(0.12, 0.45)
    ends = oval() * half_width
    return ends + np.sign(ends) * (1 - half_width, 0)


def _cross(rng: Generator) -> np.ndarray:
    across, down = rng.uniform(0.15, 0.55, 2)
    arm = np.array([(1, down), (across, down), (across, 1)])
    half = np.concatenate([arm, arm[::-1] * (-1, 1)])
    return np.concatenate([half, -half]) * _aspect(rng)


def _star(rng: Generator) -> np.ndarray:
    points, depth = pick(rng, (4, 4, 6, 8)), rng.uniform(0.2, 0.55)
    if rng.random() < 0.5:
        return _polar(np.tile([1.1, 1.1 - depth], points))
    return _polar(1 - depth * np.sin(np.linspace(0, points * np.pi, 96, endpoint=False)) ** 2)


def _polygon(rng: Generator) -> np.ndarray:
    return _polar(np.ones(pick(rng, (3, 4, 6, 6, 8)))) * _aspect(rng)


def _polar(radii: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
