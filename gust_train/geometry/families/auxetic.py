"""Mechanisms that widen when stretched. Each draws one part, and its own symmetry supplies the rest."""

import numpy as np
from numpy.random import Generator

from gust_train.geometry.families.drawing import THINNEST, blank, fill, oval, pick, rotated, stroke
from gust_train.geometry.families.symmetry import Symmetry


def reentrant(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """A honeycomb of bow ties."""
    canvas, rib = blank(size), _half_width(rng)
    pitch = pick(rng, (1, 1, 0.5))
    wall = rib + pitch * rng.uniform(0, 0.06)
    reach = rng.uniform(0.31, 0.45 - rib)
    along = np.linspace(0, 1, 13)
    drop = along - pick(rng, (0, rng.uniform(0, 0.16))) * np.sin(2 * np.pi * along)
    ribs = np.column_stack([along * pitch / 2, reach + drop * (0.5 - 2 * reach)])
    for left in np.arange(0, 1, pitch):
        stroke(canvas, ribs + np.array([left, 0]), rib)
        stroke(canvas, [(left, 0), (left, reach)], wall)
        stroke(canvas, [(left + pitch / 2, 0.5), (left + pitch / 2, 0.5 - reach)], wall)
    return symmetry.impose(canvas)


def rotating_squares(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """Perpendicular slits, ellipses or diamonds, which leave four blocks joined by hinges."""
    holes, shape = blank(size), oval(pick(rng, (1.2, 1.5, 2, 2, 4, 30)))
    hinge = rng.uniform(0.05, 0.1)
    widths = rng.uniform(THINNEST, 0.14) + pick(rng, (0, 0.04)) * rng.random(2)
    lengths = 0.5 - hinge - widths[::-1] - pick(rng, (0, 0.03)) * rng.random(2)
    for centre in (0, 0.5):
        fill(holes, shape * (lengths[0], widths[0]) + centre)
        fill(holes, shape * (widths[1], lengths[1]) + (centre, 0.5 - centre))
    return ~symmetry.impose(holes)


def antichiral(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """Four nodes that turn against each other, pulled by tangent ligaments."""
    canvas, half_width = blank(size), _half_width(rng)
    radii = rng.uniform(0.08, 0.22 - half_width, 2)
    if rng.random() < 0.6:
        radii[1] = radii[0]
    _node(rng, canvas, 0.25 + oval(pick(rng, (2, 2, 4, 30))) * radii, half_width)
    for quarter in range(4):
        arm = radii[(quarter + 1) % 2]
        stroke(canvas, 0.25 + rotated(np.array([(0, arm), (0.25, arm)]), quarter * np.pi / 2), half_width)
    return symmetry.impose(canvas)


def chiral(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """One or two nodes that turn the same way, with six tangent ligaments each."""
    canvas, half_width = blank(size), _half_width(rng)
    centres, links, radius = [0.0], [(1.0, 0.0), (0, 1), (1, 1)], rng.uniform(0.12, 0.3)
    if half_width < 0.035 and rng.random() < 0.7:
        centres, links, radius = [0, 0.5], [(0.5, 0.5), (0.5, -0.5), (1, 0)], rng.uniform(0.12, 0.21)
    for centre in centres:
        _node(rng, canvas, centre + radius * oval(), half_width)
        for link in np.array(links):
            length = np.hypot(*link)
            tangent = rotated(link * radius / length, np.arccos(2 * radius / length))
            stroke(canvas, [centre + tangent, centre + link - tangent], half_width)
    return symmetry.impose(canvas)


def arrowheads(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """Nested chevrons, alternately steep and shallow."""
    canvas, pitch = blank(size), pick(rng, (1, 0.5))
    tip, sweep = rng.uniform(0, pitch), rng.uniform(0.15, 0.4)
    for rise in (sweep, sweep + pitch):
        half_width = _half_width(rng)
        for top in np.arange(tip, tip + 1, pitch):
            stroke(canvas, [(0, top), (0.5, top + rise)], half_width)
    return symmetry.impose(canvas)


def stars(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """Four blunt arms, pulled at its inner corners. At printable widths, sharp arms are not auxetic."""
    canvas, half_width = blank(size), _half_width(rng)
    tip = rng.uniform(0.37, 0.47 - half_width, 2)
    inner = rng.uniform(0.1, 0.17, 2)
    if rng.random() < 0.6:
        tip[1], inner[1] = tip[0], inner[0]
    shoulders = tip - rng.uniform(0.08, 0.13) * np.eye(2)
    point = pick(rng, (tip, shoulders.mean(axis=0)))
    stroke(canvas, np.array([(inner[0], 0), shoulders[1], point, shoulders[0], (0, inner[1])]), half_width)
    tie = half_width + rng.uniform(0, 0.015)
    stroke(canvas, [(inner[0], 0), (0.5, 0)], tie)
    stroke(canvas, [(0, inner[1]), (0, 0.5)], tie)
    return symmetry.impose(canvas)


def waves(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """A grid of sine waves or zigzags, whose crossings turn as the waves straighten."""
    canvas, half_width = blank(size), _half_width(rng)
    along = np.linspace(0, 0.5, pick(rng, (2, 4, 17, 17)))
    across, down = rng.uniform(0.06, 0.17, (2, 1)) * np.cos(2 * np.pi * along)
    stroke(canvas, np.column_stack([along, 0.25 + across]), half_width)
    stroke(canvas, np.column_stack([0.25 - down, along]), half_width + rng.uniform(0, 0.015))
    return symmetry.impose(canvas)


def _half_width(rng: Generator) -> float:
    return THINNEST + 0.022 * rng.random() ** 2


def _node(rng: Generator, canvas: np.ndarray, rim: np.ndarray, half_width: float) -> None:
    stroke(canvas, rim, half_width)
    if rng.random() < 0.35:
        fill(canvas, rim)
