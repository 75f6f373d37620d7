"""Free-form cells: level sets of random fields, and shapes like those of topology optimization."""

import numpy as np
from numpy.random import Generator

from gust_train.geometry.distance import signed_distance
from gust_train.geometry.families import plates, struts
from gust_train.geometry.families.drawing import THINNEST, blurred, pick, random_field
from gust_train.geometry.families.symmetry import Symmetry


def level_set(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    field = _symmetric_field(rng, size, symmetry, rng.uniform(0.8, 3.2))
    return field > np.quantile(field, rng.uniform(0.1, 0.55))


def web(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """Bands of varying width along the contours of two fields, which cross each other."""
    first, second, swell = (_symmetric_field(rng, size, symmetry, rng.uniform(0.5, 1.3)) for _ in range(3))
    distance = np.minimum(*(np.abs(signed_distance(field > 0)) for field in (first, second))) / size
    return distance < THINNEST + rng.uniform(0, 0.02) * np.exp(0.7 * swell)


def organic(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """Members that swell into masses, with rounded joints."""
    skeleton = pick(rng, (struts.straight, struts.curved, struts.foam))(rng, size, symmetry)
    swell = np.maximum(_symmetric_field(rng, size, symmetry, rng.uniform(0.8, 2.5)), 0)
    field = signed_distance(skeleton) / size + rng.uniform(0.02, 0.08) * swell
    return blurred(field > 0, rng.uniform(0.012, 0.035)) > 0.45


def blend(rng: Generator, size: int, symmetry: Symmetry) -> np.ndarray:
    """A shape between two others, with the uneven edges that an optimizer leaves."""
    parents = (plates.large_holes, plates.scattered_holes, struts.hubs, struts.straight)
    first, second = (signed_distance(pick(rng, parents)(rng, size, symmetry)) / size for _ in range(2))
    share = rng.uniform(0.2, 0.5)
    ripple = rng.uniform(0, 0.02) * _symmetric_field(rng, size, symmetry, rng.uniform(3, 6))
    field = share * first + (1 - share) * second + ripple
    return field > np.quantile(field, rng.uniform(0.1, 0.6))


def _symmetric_field(rng: Generator, size: int, symmetry: Symmetry, waves: float) -> np.ndarray:
    field = symmetry.impose(random_field(rng, size, waves), np.add)
    return field / field.std()
