"""Optimizing a design for the printer, and judging the result on samples that the search never saw."""

import math
from dataclasses import dataclass

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.models.model import Model
from gust_train.progress import Progress, silent
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.probing import Probe
from gust_train.robust.redesign.search import Search
from gust_train.robust.uncertainty import Question, Uncertainty, uncertainties

_EFFORTS = (0.01, 30)


@dataclass(frozen=True)
class Optimization:
    goal: Goal
    start: Uncertainty
    best: Uncertainty

    def figures(self) -> tuple[float, float]:
        """The goal's figure for the start and the best design, with the model's own error."""
        return self.goal.figure(self.start.calibrated), self.goal.figure(self.best.calibrated)

    def volumes(self) -> tuple[float, float]:
        """The mean fabricated volume of the same two."""
        start, best = (float(each.samples["volume_fraction"].mean()) for each in (self.start, self.best))
        return start, best

    def shortfall(self) -> str | None:
        """Why the goal was not met, if it was not."""
        goal, (_, figure), volumes = self.goal, self.figures(), self.best.samples["volume_fraction"]
        if volumes.mean() - 2 * volumes.std() / math.sqrt(len(volumes)) > goal.max_volume:
            return (
                f"The limit on volume cannot be met. The lightest connected design that is no finer than what was "
                f"printed comes out at {volumes.mean():.3f}. Raise --max-volume, or train on thinner struts."
            )
        if goal.name is None and figure < 1 - goal.quantile:
            return (
                f"The spec cannot be met by {100 * (1 - goal.quantile):g}% of cells in any design found. The best "
                f"reaches {figure:.1%}. Relax it, or raise --max-volume."
            )
        return None


def check_effort(effort: float) -> None:
    if not _EFFORTS[0] <= effort <= _EFFORTS[1]:
        raise InputError(f"--effort is {effort:g}. Give {_EFFORTS[0]} to {_EFFORTS[1]}, where 1 is the usual search.")


def optimize(
    model: Model, design: CellSet, goal: Goal, question: Question, effort: float = 1, progress: Progress = silent
) -> Optimization:
    """From a set of one design."""
    check_effort(effort)
    (start,) = uncertainties(model, design, question, progress)
    found = Search(Probe(model, question), goal, start.design, effort, progress).best_design()
    (best,) = uncertainties(model, CellSet(found, name=design.name), question, progress)
    return Optimization(goal, start, best)
