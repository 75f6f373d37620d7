"""Scoring models against true cells, one design at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gust_train.evaluation.features import pixels
from gust_train.evaluation.intervals import INTERVAL
from gust_train.evaluation.neighbours import LEAST_CELLS_FOR_COPIES, copied_shares
from gust_train.evaluation.results import PairedTest, Result, Summary, paired_tests, summarize
from gust_train.evaluation.score import COMPONENTS
from gust_train.evaluation.scorecard import STATED_SHARE, Cells, Measured, Scores, geometry_scores, stiffness_scores
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.properties import design_properties
from gust_train.models.model import Model
from gust_train.progress import Progress, silent
from gust_train.robust.comparison import Comparison
from gust_train.robust.novelty import find_novelty
from gust_train.robust.uncertainty import Question, calibrated_draws

MOST_EXAMPLES = 8
_COPY_DESIGNS, _COPY_SAMPLES = 8, 32


@dataclass(frozen=True)
class Example:
    """A design whose cells are kept, to be looked at."""

    name: str
    true: Cells
    sampled: dict[str, Cells]
    """By model, without those that were trained on it."""
    source: Cells | None


@dataclass(frozen=True)
class Evaluation:
    comparison: Comparison
    results: list[Result]
    examples: list[Example]

    @cached_property
    def summary(self) -> dict[str, dict[str, Summary]]:
        """Means over designs, by model and then by score."""
        return {label: summarize(self.results, label) for label in self.comparison.models}

    @cached_property
    def tests(self) -> list[PairedTest]:
        return paired_tests(self.results, list(self.comparison.models))


def evaluate(comparison: Comparison, progress: Progress = silent) -> Evaluation:
    question, seen = comparison.question, comparison.trained_on
    results: list[Result] = []
    examples: list[Example] = []
    checked = {label: _checked_for_copies(comparison, label) for label in comparison.models}

    def draw(model: Model, made: CellSet, true: Cells, count: int) -> Cells:
        drawn = model.sample(made, count, seed=question.seed, progress=progress).resampled(comparison.shape)
        return Cells(drawn.fabricated, true.design, true.material)

    for done, design in enumerate(comparison.members, 1):
        made, name = comparison.made(design), str(comparison.cells.name[design])
        common = made.resampled(comparison.shape)
        true, kept = Cells(common.fabricated, common.nominal[0], question.material), {}
        for label, model in comparison.models.items():
            if design not in seen[label]:
                kept[label] = sampled = draw(model, made, true, question.samples)
                scores = _scores(model, made, sampled, true, question)
            elif design in checked[label]:
                sampled = draw(model, made, true, min(question.samples, _COPY_SAMPLES))
                scores = {"copied": Measured(*copied_shares(pixels(sampled.pixels), pixels(true.pixels)))}
            else:
                continue
            results.append(Result(label, design, name, len(sampled), len(true), scores))
        if kept and len(examples) < MOST_EXAMPLES:
            source = draw(comparison.source, made, true, question.samples) if comparison.source else None
            examples.append(Example(name, true, kept, source))
        progress("Scoring designs", done, len(comparison.members))
    return Evaluation(comparison, results, examples)


def _checked_for_copies(comparison: Comparison, label: str) -> list[int]:
    seen = sorted(comparison.trained_on[label])
    return [design for design in seen if len(comparison.members[design]) >= LEAST_CELLS_FOR_COPIES][:_COPY_DESIGNS]


def _scores(model: Model, made: CellSet, sampled: Cells, true: Cells, question: Question) -> Scores:
    scores = geometry_scores(sampled, true, question.seed)
    if made.periodic:
        scores |= stiffness_scores(sampled, true, question.seed)
        scores["inside_calibrated"] = Measured(_inside_calibrated(model, made, sampled, true, question), STATED_SHARE)
    return scores


def _inside_calibrated(model: Model, made: CellSet, sampled: Cells, true: Cells, question: Question) -> float:
    """The share of true cells within the interval that `quantify` states, which is for matched edges."""
    nominal = design_properties(made.nominal[0], question.material)
    novelty = find_novelty(model.prepare(made.designs_only()).nominal[0], model.card.calibration)
    draws = calibrated_draws(model, sampled.matched_properties, nominal, novelty, question)
    low, high = np.quantile([draws[name] for name in COMPONENTS], INTERVAL, axis=1, keepdims=True)
    values = np.array([true.matched_properties[name] for name in COMPONENTS])
    return float(np.mean((low <= values) & (values <= high)))
