"""Every score of one design's samples, each beside what a perfect model would get at the same counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.spatial.distance import pdist

from gust_train.evaluation import features
from gust_train.evaluation.defects import DEFECTS, find_defects
from gust_train.evaluation.intervals import INTERVAL
from gust_train.evaluation.neighbours import NEIGHBOURS, density_and_coverage, perfect_coverage
from gust_train.evaluation.score import (
    COMPONENTS,
    LEAST_SHAPE_DEVIATION,
    LEAST_STIFFNESS_DEVIATION,
    crps_scale,
    relative_crps,
    scaled_distance,
    score_stiffness,
    shape_measures,
    stiffness_components,
)
from gust_train.evaluation.transport import wasserstein, wasserstein_floor
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import cell_properties

STATED_SHARE = round(INTERVAL[1] - INTERVAL[0], 12)


@dataclass(frozen=True)
class Measured:
    value: float
    floor: float | None
    """What a perfect model is expected to score; None where one true cell cannot tell."""


Scores = dict[str, Measured]


@dataclass(frozen=True)
class Cells:
    """Sampled or true cells `(cells, H, W)` of one design, and what is measured on them when first needed."""

    pixels: np.ndarray
    design: np.ndarray
    material: Material

    def __len__(self) -> int:
        return len(self.pixels)

    @cached_property
    def stiffness(self) -> np.ndarray:
        """`(cells, 4)` with periodic edges, in units of Young's modulus."""
        return stiffness_components(self.pixels, self.material)

    @cached_property
    def matched_properties(self) -> dict[str, np.ndarray]:
        return cell_properties(match_edges(self.pixels, self.design), self.material)

    @cached_property
    def shape_measures(self) -> np.ndarray:
        return shape_measures(self.pixels)

    @cached_property
    def defect_rates(self) -> np.ndarray:
        return find_defects(self.pixels, self.design).mean(0)


def stiffness_scores(sampled: Cells, true: Cells, seed: int) -> Scores:
    """Wasserstein distances are in the unit of the material; the rest are means over `COMPONENTS`, without unit."""
    drawn, made, youngs, varied = sampled.stiffness, true.stiffness, true.material.youngs, len(true) > 1
    distance, inside = score_stiffness(drawn, made)
    nominal = stiffness_components(true.design[None], true.material)[0]
    scale = crps_scale(nominal)
    least_ranked = _mean([pdist(column[:, None]).mean() / 2 for column in made.T] / scale) if varied else None
    floors = wasserstein_floor(made, len(sampled), seed) if varied else None
    scores = {
        "crps": Measured(relative_crps(drawn, made, nominal), least_ranked),
        # Quantiles of few samples lie inward of the true ones.
        "inside_raw": Measured(_mean(inside), STATED_SHARE * (len(sampled) - 1) / (len(sampled) + 1)),
    }
    if floors is not None:
        scores["distance"] = Measured(_mean(distance), _in_deviations(floors, made, LEAST_STIFFNESS_DEVIATION))
    for column, value in enumerate(wasserstein(drawn, made)):
        floor = None if floors is None else float(youngs * floors[column])
        scores[f"wasserstein_{COMPONENTS[column]}"] = Measured(float(youngs * value), floor)
    return scores


def geometry_scores(sampled: Cells, true: Cells, seed: int) -> Scores:
    """The scores that need no stiffness, as far as the number of true cells allows them."""
    rates = zip(DEFECTS, sampled.defect_rates.tolist(), true.defect_rates.tolist(), strict=True)
    scores = {name: Measured(drawn, made) for name, drawn, made in rates} | {"brier": _brier(sampled, true)}
    if len(true) > 1:
        made = true.shape_measures
        scores["shape"] = Measured(
            _mean(scaled_distance(sampled.shape_measures, made, LEAST_SHAPE_DEVIATION)),
            _in_deviations(wasserstein_floor(made, len(sampled), seed), made, LEAST_SHAPE_DEVIATION),
        )
    if len(true) > NEIGHBOURS:
        both = np.concatenate([sampled.pixels, true.pixels])
        tsne = partial(features.embedding, seed=seed)
        for space, describe in (("tsne", tsne), ("pixels", features.pixels), ("spectrum", features.spectrum)):
            points = describe(both)
            density, coverage = density_and_coverage(points[: len(sampled)], points[len(sampled) :], seed)
            scores[f"density_{space}"] = Measured(density, 1.0)
            scores[f"coverage_{space}"] = Measured(coverage, perfect_coverage(len(sampled), len(true)))
    return scores


def _brier(sampled: Cells, true: Cells) -> Measured:
    """The squared error of each pixel's chance of being solid, in the form that no number of samples biases."""
    drawn, made = sampled.pixels.mean(0), true.pixels.mean(0)

    def variance(share: np.ndarray, count: int) -> float:
        return _mean(share * (1 - share)) * count / (count - 1)

    differing = _mean(drawn * (1 - made) + made * (1 - drawn))
    return Measured(differing - variance(drawn, len(sampled)), variance(made, len(true)) if len(true) > 1 else None)


def _in_deviations(distances: np.ndarray, true: np.ndarray, least_deviation: float) -> float:
    return _mean(distances / np.maximum(true.std(0), least_deviation))


def _mean(values: Iterable[float]) -> float:
    return float(np.asarray(values).mean())
