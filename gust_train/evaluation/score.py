"""The score of sampled cells against true ones: distance, shape and inside."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gust_train.evaluation.intervals import INTERVAL, inside_shares
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import cell_properties

COMPONENTS = ("C11", "C12", "C22", "C33")
# Floors on the true deviation, so that a process without scatter does not divide by zero.
LEAST_STIFFNESS_DEVIATION, LEAST_SHAPE_DEVIATION = 0.001, 0.5


@dataclass(frozen=True)
class Score:
    """Of one design: a value for each of `COMPONENTS`, or for `shape`, each of the `shape_measures`."""

    distance: np.ndarray
    shape: np.ndarray
    inside: np.ndarray


def shape_measures(cells: np.ndarray) -> np.ndarray:
    """`(cells, 4)`: area, edge length, and solid and void pieces within the window. Pixels join through edges."""
    solid = cells > 0
    edges = (solid[:, 1:] != solid[:, :-1]).sum((1, 2)) + (solid[:, :, 1:] != solid[:, :, :-1]).sum((1, 2))
    pieces = np.array([(scipy.ndimage.label(cell)[1], scipy.ndimage.label(~cell)[1]) for cell in solid])
    return np.column_stack([solid.sum((1, 2)), edges, pieces]).astype(float)


def components_of(properties: Mapping[str, ArrayLike]) -> np.ndarray:
    """`(cells, 4)`, in the order of `COMPONENTS`. The properties of one design give one row."""
    return np.column_stack([properties[name] for name in COMPONENTS])


def stiffness_components(cells: np.ndarray, material: Material) -> np.ndarray:
    """`(cells, 4)` with periodic edges, in units of Young's modulus."""
    return components_of(cell_properties(cells, material)) / material.youngs


def scaled_distance(sampled: np.ndarray, true: np.ndarray, least_deviation: float) -> np.ndarray:
    """The Wasserstein-1 distance of each column, over its true standard deviation."""
    distances = [scipy.stats.wasserstein_distance(*pair) for pair in zip(sampled.T, true.T, strict=True)]
    return np.array(distances) / np.maximum(true.std(0), least_deviation)


def score_stiffness(sampled: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distance and inside for each column of stiffness values, in units of Young's modulus."""
    interval = np.quantile(sampled, INTERVAL, axis=0)
    return scaled_distance(sampled, true, LEAST_STIFFNESS_DEVIATION), inside_shares(true, interval)


def score_cells(sampled: np.ndarray, true: np.ndarray, material: Material | None = None) -> Score:
    """Two stacks of cells of one design."""
    material = material or Material()
    distance, inside = score_stiffness(stiffness_components(sampled, material), stiffness_components(true, material))
    return Score(
        distance,
        scaled_distance(shape_measures(sampled), shape_measures(true), LEAST_SHAPE_DEVIATION),
        inside,
    )


def crps(sampled: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The continuous ranked probability score of each column, in the form that no number of samples biases."""
    count = len(sampled)
    half_spread = (2 * np.arange(count) - count + 1) @ np.sort(sampled, axis=0) / (count * (count - 1))
    # Column by column, as each holds every pair of cells in memory.
    misses = [np.abs(drawn[:, None] - made).mean() for drawn, made in zip(sampled.T, true.T, strict=True)]
    return np.array(misses) - half_spread


def crps_scale(nominal: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(nominal), LEAST_STIFFNESS_DEVIATION)


def relative_crps(sampled: np.ndarray, true: np.ndarray, nominal: np.ndarray) -> float:
    """The mean over `COMPONENTS` of the CRPS over the design's nominal stiffness."""
    return float(np.mean(crps(sampled, true) / crps_scale(nominal)))
