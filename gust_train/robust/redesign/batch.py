"""Compensating or optimizing many designs, into a set that `plate` prints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from gust_train.geometry.cellset import CellSet
from gust_train.models.model import Model, agreed_cell_mm
from gust_train.progress import Progress, silent
from gust_train.robust.redesign.compensation import Compensation, compensate
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.optimization import Optimization, optimize
from gust_train.robust.uncertainty import Question, check_designs

Result = TypeVar("Result")


@dataclass(frozen=True)
class Redesigned(Generic[Result]):
    designs: CellSet
    """In the order and with the names that were given, at the model's resolution."""
    results: list[Result]


def compensate_all(
    model: Model, groups: Sequence[CellSet], question: Question, progress: Progress = silent
) -> Redesigned[Compensation]:
    given, cell_mm = _one_by_one(model, groups, question)
    results = []
    for design in given:
        results.append(compensate(model, design, question))
        progress("Redrawing", len(results), len(given))
    redrawn = CellSet(
        [result.redrawn.design for result in results],
        name=[result.redrawn.name for result in results],
        cell_mm=cell_mm,
        outline=np.stack([result.outline for result in results]),
    )
    return Redesigned(redrawn, results)


def optimize_all(
    model: Model, groups: Sequence[CellSet], goal: Goal, question: Question, effort: float, progress: Progress = silent
) -> Redesigned[Optimization]:
    given, cell_mm = _one_by_one(model, groups, question)
    results: list[Optimization] = []

    def numbered(task: str, done: int, total: int) -> None:
        progress(f"Design {len(results) + 1} of {len(given)}: {task}" if len(given) > 1 else task, done, total)

    for design in given:
        results.append(optimize(model, design, goal, question, effort, numbered))
    best = [result.best for result in results]
    return Redesigned(
        CellSet([each.design for each in best], name=[each.name for each in best], cell_mm=cell_mm), results
    )


def _one_by_one(model: Model, groups: Sequence[CellSet], question: Question) -> tuple[list[CellSet], float | None]:
    """Each design as a set of its own, once all are known to suit the model, and their cell size."""
    cell_mm = agreed_cell_mm(model.card.cell_mm, None, question.cell_mm)
    for group in groups:
        check_designs(model, group, question)
        cell_mm = agreed_cell_mm(cell_mm, group.cell_mm, None)
    alone = [group.designs_only() for group in groups]
    return [group.select(index) for group in alone for index in range(len(group.nominal))], cell_mm
