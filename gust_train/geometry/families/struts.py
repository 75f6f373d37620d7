"""Lattices of straight, curved and tapered struts."""

import itertools

import numpy as np
import scipy
from numpy.random import Generator

from gust_train.geometry.families.drawing import THINNEST, blank, blurred, fill, oval, pick, stroke
from gust_train.geometry.families.plates import outline
from gust_train.geometry.families.symmetry import Symmetry

_ALONG = np.linspace(0, 1, 13)
_ARCH = 4 * _ALONG * (1 - _ALONG)


def straight(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    return _lattice(rng, size, symmetry, bend=0, taper=0)


def curved(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    return _lattice(rng, size, symmetry, bend=rng.uniform(0.1, 0.3), taper=0)


def tapered(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    return _lattice(rng, size, symmetry, bend=pick(rng, (0, 0, 0.1)), taper=rng.uniform(0.7, 2))


def hubs(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """A solid or hollow body, tied to its neighbours by spokes."""
    canvas, hollow = blank(size), blank(size)
    body = outline(rng, rng.uniform(0.2, 0.48), symmetry)
    fill(canvas, body)
    sides, corners = [(0.5, 0), (0, 0.5)], [(0.5, 0.5), (0.5, -0.5)]
    for end in np.array(pick(rng, (sides, corners, sides + corners))):
        offset = rng.uniform(0.05, 0.2) * (rng.random() < 0.25) * (1 - 2 * np.abs(end))
        stroke(canvas, [offset - end, offset + end], _half_width(rng) * rng.uniform(1, 1.6))
    if rng.random() < 0.6:
        fill(hollow, body * rng.uniform(0.35, 0.8))
    return symmetry.impose(canvas) & ~symmetry.impose(hollow)


def foam(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """The walls of a Voronoi diagram, honeycombs among them."""
    count = rng.integers(2, 4 if symmetry.maps else 9)
    seeds = rng.uniform(-0.5, 0.5, (count, 2))
    # A seed on a mirror line is its own image, so walls need not follow those lines.
    seeds = np.where(rng.random(seeds.shape) < 0.6 * bool(symmetry.maps), np.round(2 * seeds) / 2, seeds)
    seeds = np.unique(np.round(symmetry.images(seeds) + 0.5, 9) % 1 - 0.5, axis=0)
    copies = np.array(list(itertools.product((0, -1, 1), repeat=2)))
    diagram = scipy.spatial.Voronoi((copies[:, None] + seeds).reshape(-1, 2))
    canvas, half_width = blank(size), _half_width(rng)
    for wall in np.array(diagram.ridge_vertices)[diagram.ridge_points.min(axis=1) < len(seeds)]:
        stroke(canvas, diagram.vertices[wall], half_width)
    return _filleted(rng, canvas)


def _lattice(rng: Generator, size: int, symmetry: Symmetry, bend: float, taper: float) -> np.ndarray:
    canvas, half_width = blank(size), _half_width(rng)
    unevenness = pick(rng, (0, 0, 1.2))
    for route in _routes(rng, symmetry):
        width = half_width * (1 + unevenness * rng.random() ** 2)
        for start, end in itertools.pairwise(route):
            dx, dy = end - start
            bow = pick(rng, (_ARCH, _ARCH, 0.6 * np.sin(2 * np.pi * _ALONG))) * bend * rng.uniform(-1, 1)
            swell = pick(rng, (_ARCH, 1 - _ARCH, _ALONG, 1 - _ALONG)) * taper * THINNEST
            stroke(canvas, start + np.outer(_ALONG, (dx, dy)) + np.outer(bow, (-dy, dx)), width + swell)
        if rng.random() < 0.08:
            fill(canvas, pick(rng, list(route)) + oval() * width * rng.uniform(1.8, 3))
    return _filleted(rng, symmetry.impose(canvas))


def _routes(rng: Generator, symmetry: Symmetry) -> list[np.ndarray]:
    """Polylines whose images run on for ever in two directions. They must cross, so the lattice holds."""
    steps = pick(rng, (2, 2, 4, 4, 6, 8, 1000))

    def point() -> np.ndarray:
        return rng.integers(0, steps // 2 + 1, 2) / steps

    routes = []
    for axis in np.eye(2)[: 1 if symmetry.fourfold else 2]:
        if symmetry.orthotropic:
            start, end = point() * (1 - axis), point() * (1 - axis) + axis / 2
        elif symmetry is Symmetry.NONE:
            start = 2 * point()
            end = start + axis + pick(rng, (0, 0, 1)) * axis[0] * (1 - axis)
        else:
            start, end = np.zeros(2), axis / 2 + pick(rng, (0, 0.5)) * axis[0] * (1 - axis)
        detour = point() if symmetry.orthotropic else (start + end) / 2 + rng.uniform(-0.2, 0.2, 2)
        routes.append(np.array([start, detour, end] if rng.random() < 0.5 else [start, end]))
    for _ in range(rng.integers(3)):
        nodes = list(symmetry.images(np.concatenate(routes)) % 1)
        start = pick(rng, nodes)
        routes.append(np.array([start, start + (pick(rng, nodes) - start + 0.5) % 1 - 0.5]))
    return routes


def _half_width(rng: Generator) -> float:
    return THINNEST + 0.055 * rng.random() ** 2.5


def _filleted(rng: Generator, solid: np.ndarray) -> np.ndarray:
    return solid | (blurred(solid, rng.uniform(0.02, 0.06)) > 0.45) if rng.random() < 0.35 else solid
