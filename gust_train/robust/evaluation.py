"""Scoring models against true cells, one design at a time."""

from dataclasses import dataclass
from functools import cached_property

from gust_train.evaluation.features import pixels
from gust_train.evaluation.neighbours import LEAST_CELLS_FOR_COPIES, copied_shares
from gust_train.evaluation.results import PairedTest, Result, Summary, paired_tests, summarize
from gust_train.evaluation.score import components_of
from gust_train.evaluation.scorecard import STATED_SHARE, Cells, Measured, Scores, geometry_scores, stiffness_scores
from gust_train.geometry.cellset import CellSet
from gust_train.models.model import Model
from gust_train.progress import Progress, silent
from gust_train.robust.comparison import Comparison
from gust_train.robust.drift import Drift, NewPrints, Placing, find_drift, reprints, verified_placings
from gust_train.robust.predictions import stand_ins, stated_interval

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
    drift: dict[str, Drift]
    """By model, for the verified models of a process that have not been trained on all of these cells."""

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
    new_designs: dict[str, list[NewPrints]] = {label: [] for label in comparison.models}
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
                placing = None
                if made.periodic:
                    interval = stated_interval(model, made, sampled, question)
                    placing = Placing.of(components_of(true.matched_properties), interval)
                    new_designs[label].append(NewPrints(len(true), placing))
                scores = _scores(sampled, true, placing, question.seed)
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
    drift = {label: found for label, prints in new_designs.items() if (found := _drift(comparison, label, prints))}
    return Evaluation(comparison, results, examples, drift)


def _checked_for_copies(comparison: Comparison, label: str) -> list[int]:
    seen = sorted(comparison.trained_on[label])
    return [design for design in seen if len(comparison.members[design]) >= LEAST_CELLS_FOR_COPIES][:_COPY_DESIGNS]


def _scores(sampled: Cells, true: Cells, placing: Placing | None, seed: int) -> Scores:
    """Tiles have no stiffness, and so no placing."""
    scores = geometry_scores(sampled, true, seed)
    if placing:
        scores |= stiffness_scores(sampled, true, seed)
        scores["inside_calibrated"] = Measured(1 - placing.outside, STATED_SHARE)
    return scores


def _drift(comparison: Comparison, label: str, new_designs: list[NewPrints]) -> Drift | None:
    """None for a model that is not a verified one of a process, and where all the cells are from its training."""
    model = comparison.models[label]
    if not (model.card.process and (verified := verified_placings(model))):
        return None
    held_out = stand_ins(model, comparison.cells)
    trained = sorted(comparison.trained_on[label] & held_out.keys())
    prints = [*new_designs, *filter(None, (reprints(model, comparison.made(each), held_out[each]) for each in trained))]
    return find_drift(prints, verified) if prints else None
