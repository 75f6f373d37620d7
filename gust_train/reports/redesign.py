"""The pages that `compensate` and `optimize` write."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gust_train.evaluation.score import COMPONENTS
from gust_train.models.model import Model
from gust_train.reports.densities import density_plot
from gust_train.reports.pages import number, percent, write_page
from gust_train.reports.pictures import cell_picture, difference_picture
from gust_train.reports.uncertainty import MEANINGS, MOST_IN_FULL, UncertaintyPage
from gust_train.robust.redesign.compensation import Compensation
from gust_train.robust.redesign.fields import finer
from gust_train.robust.redesign.optimization import Optimization
from gust_train.robust.uncertainty import Question


def compensation_line(result: Compensation) -> str:
    before, after = map(percent, result.errors())
    if result.redrawn is result.original:
        return f"{result.original.name}: kept as it is; redrawing did not lower its error of mean stiffness, {before}"
    line = f"{result.original.name}: the predicted error of mean stiffness falls from {before} to {after}"
    return line + "; parts of it are finer than any print" * (result.redrawn.novelty is not None)


def write_compensation_page(path: Path, model: Model, question: Question, results: Sequence[Compensation]) -> None:
    write_page(
        path,
        "compensation.html",
        card=model.card,
        model_version=model.version(),
        registered_as=model.registered_as,
        question=question,
        results=results,
        details=[_compensation_detail(result) for result in results[:MOST_IN_FULL]],
        meanings=MEANINGS,
    )


def _compensation_detail(result: Compensation) -> dict[str, Any]:
    original, redrawn = result.original, result.redrawn
    pictures = {
        "The design": cell_picture(original.design),
        "What it prints as": difference_picture(original.solid_share, original.design),
        "Redrawn": cell_picture(finer(result.outline) > 0),
        "What that prints as": difference_picture(redrawn.solid_share, original.design),
    }
    plots = {
        name: density_plot(
            {"predicted": redrawn.calibrated[name], "true": original.calibrated[name]},
            redrawn.quantiles(name).tolist(),
            original.nominal[name],
        )
        for name in COMPONENTS
    }
    return {"result": result, "pictures": pictures, "plots": plots}


def optimization_line(result: Optimization) -> str:
    start, best = map(number if result.goal.name else percent, result.figures())
    volumes = " to ".join(f"{volume:.3f}" for volume in result.volumes())
    return f"{result.best.name}: the {result.goal} goes from {start} to {best}, and the mean volume from {volumes}"


class OptimizationPage(UncertaintyPage):
    """What `quantify` shows of the best designs, led by how they compare with their starts."""

    def __init__(self, model: Model, question: Question, results: Sequence[Optimization]) -> None:
        super().__init__(model, question)
        self.results = results

    def write(self, path: Path, template: str = "optimization.html", **more: Any) -> None:
        starts = [cell_picture(result.start.design) for result in self.results]
        super().write(path, template, results=self.results, goal=self.results[0].goal, starts=starts)
