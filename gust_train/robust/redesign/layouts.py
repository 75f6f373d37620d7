"""The layouts that enter the race: optima of the density method from many starts, coarse and fine."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from scipy import fft

from gust_train.mechanics.material import Material
from gust_train.progress import Progress
from gust_train.robust.redesign.density import optimize_density
from gust_train.robust.redesign.fields import blurred
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.printable import Printability, Shape

# A pattern that is repeated within the cell has more load paths, so one defect costs it less.
_REPEATS = (1, 2, 3, 4)
# The filter's radius in thinnest struts, and the erosion.
_FORMULATIONS = ((0.8, 0.0), (1.3, 0.2), (2.2, 0.2))
# An optimum under this share of the limit on volume has no use for more.
_FULL = 0.9
_LEAST_DIFFERENCE = 0.03


def layouts(
    start: np.ndarray, goal: Goal, material: Material, printability: Printability, effort: float, progress: Progress
) -> Iterator[tuple[Shape, bool]]:
    """Each with whether it wants all the volume that it may have. Those that repeat an earlier one are left out."""
    runs = [
        (seed, radius * printability.strut, erosion)
        for (radius, erosion), repeats in product(_FORMULATIONS, _REPEATS)
        for seed in _seeds(start, repeats)
        if radius * printability.strut * repeats <= len(start) / 4
    ]
    runs = runs[: round(effort * len(runs))]
    # Poisson's ratio does not mind a lattice that carries nothing, so its numerator stands in for it.
    goal = replace(goal, name="C12") if goal.name == "nu12" else goal
    earlier: list[np.ndarray] = []
    for number, (seed, radius, erosion) in enumerate(runs, 1):
        field = optimize_density(seed, goal, goal.max_volume, material, printability.mirrors, radius, erosion)
        is_full = bool((field > 0).mean() > _FULL * goal.max_volume)
        shape = printability.shaped(
            printability.tied(blurred(field, 1)), goal.max_volume if is_full else (field > 0).mean()
        )
        if shape and all(_difference(shape.design, other) > _LEAST_DIFFERENCE for other in earlier):
            earlier.append(shape.design)
            yield shape, is_full
        progress("Proposing layouts", number, len(runs))


def _seeds(start: np.ndarray, repeats: int) -> list[np.ndarray]:
    """The start, a plate with round holes, and a star of eight struts."""
    places = (np.arange(len(start)) + 0.5) * repeats / len(start) % 1
    pixels, away = (places * len(start)).astype(int), np.abs(places - 0.5)
    to_strut = np.minimum(np.minimum(away[:, None], away), np.abs(away[:, None] - away) / np.sqrt(2))
    patterns = start[np.ix_(pixels, pixels)], np.hypot(away[:, None], away) > 0.3, to_strut < 0.07
    return [pattern.astype(float) for pattern in patterns]


def _difference(design: np.ndarray, other: np.ndarray) -> float:
    """The share of pixels that differ at the best shift, which gives the same lattice."""
    overlap = fft.irfft2(fft.rfft2(design) * fft.rfft2(other).conj(), design.shape).max()
    return float(design.mean() + other.mean() - 2 * overlap / design.size)
