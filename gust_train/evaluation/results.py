"""Scores by model and design, their means, and tests between models. Designs are the independent units."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from gust_train.evaluation.defects import DEFECTS
from gust_train.evaluation.estimates import over_designs
from gust_train.evaluation.score import COMPONENTS
from gust_train.evaluation.scorecard import Measured, Scores

SCORES = (
    *("distance", "shape", "crps", "brier", "inside_raw", "inside_calibrated"),
    *(f"wasserstein_{name}" for name in COMPONENTS),
    *(f"{name}_{space}" for space in ("tsne", "pixels", "spectrum") for name in ("density", "coverage")),
    *DEFECTS,
    "copied",
)
_MOST_DESIGNS_FOR_EXACT = 50


@dataclass(frozen=True)
class Result:
    """One model on one design. A design that the model was trained on has only the score "copied"."""

    model: str
    design: int
    name: str
    samples: int
    cells: int
    scores: Scores


@dataclass(frozen=True)
class Summary:
    designs: int
    mean: float
    error: float | None
    """The standard error over designs; None for one design."""
    floor: float | None
    """None unless every design has one."""


@dataclass(frozen=True)
class PairedTest:
    score: str
    model: str
    other: str
    designs: int
    difference: float
    """The mean of `model` less that of `other`, on the designs that both were scored on."""
    p_value: float | None
    """None for one design."""


def by_design(results: list[Result], model: str, score: str) -> dict[int, Measured]:
    return {each.design: each.scores[score] for each in results if each.model == model and score in each.scores}


def summarize(results: list[Result], model: str) -> dict[str, Summary]:
    """The scores that the model has, in the order of `SCORES`."""
    summaries = {}
    for score in SCORES:
        if measured := by_design(results, model, score).values():
            values = [each.value for each in measured]
            floors = [each.floor for each in measured if each.floor is not None]
            error = over_designs(values).error if len(values) > 1 else None
            floor = float(np.mean(floors)) if len(floors) == len(values) else None
            summaries[score] = Summary(len(values), float(np.mean(values)), error, floor)
    return summaries


def paired_tests(results: list[Result], models: list[str]) -> list[PairedTest]:
    """For every score and pair of models that have a design in common."""
    tests = []
    for score in SCORES:
        for model, other in combinations(models, 2):
            ours, theirs = (by_design(results, each, score) for each in (model, other))
            gaps = np.array([ours[design].value - theirs[design].value for design in ours if design in theirs])
            if len(gaps):
                tests.append(PairedTest(score, model, other, len(gaps), float(gaps.mean()), signed_rank_test(gaps)))
    return tests


def signed_rank_test(differences: np.ndarray) -> float | None:
    """Wilcoxon's two-sided p-value. Ranks, because one design with little scatter can dwarf the others' distances."""
    if len(differences) < 2:
        return None
    unequal = differences[differences != 0]
    method = "exact" if len(unequal) <= _MOST_DESIGNS_FOR_EXACT else "asymptotic"
    return float(scipy.stats.wilcoxon(unequal, method=method).pvalue) if len(unequal) else 1.0
