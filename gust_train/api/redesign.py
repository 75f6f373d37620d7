"""Functions that change designs for a printer."""

from collections.abc import Iterable
from pathlib import Path

from gust_train.api.arguments import Designs, as_cellset, report_draft
from gust_train.mechanics.material import Material
from gust_train.models.model import Model
from gust_train.reports.redesign import OptimizationPage, write_compensation_page
from gust_train.robust.redesign.batch import Redesigned, compensate_all, optimize_all
from gust_train.robust.redesign.compensation import Compensation
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.optimization import Optimization
from gust_train.robust.uncertainty import Question


def compensate(
    model: Model,
    designs: Designs,
    n: int = 256,
    *,
    edges: str = "matched",
    youngs: float = 1.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> Redesigned[Compensation]:
    """`designs` that print as the originals were drawn, and `results` with the predictions for both."""
    question = Question(n, (), Material(youngs, poisson, plane), edges, seed=seed, cell_mm=cell_mm)
    with report_draft(report) as draft:
        redrawn = compensate_all(model, [as_cellset(designs)], question)
        if draft:
            write_compensation_page(draft, model, question, redrawn.results)
    return redrawn


def optimize(
    model: Model,
    designs: Designs,
    n: int = 1000,
    *,
    max_volume: float,
    maximize: str | None = None,
    minimize: str | None = None,
    spec: str | Iterable[str] = (),
    quantile: float | None = None,
    deviations: float | None = None,
    effort: float = 1.0,
    edges: str = "matched",
    youngs: float = 1.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> Redesigned[Optimization]:
    """The best `designs` found from each start, and `results` with the predictions for both."""
    question = Question.asked(n, spec, Material(youngs, poisson, plane), edges, None, 0, seed, cell_mm)
    goal = Goal.asked(max_volume, maximize, minimize, question.specs, quantile, deviations)
    with report_draft(report) as draft:
        found = optimize_all(model, [as_cellset(designs)], goal, question, effort)
        if draft:
            page = OptimizationPage(model, question, found.results)
            for result in found.results:
                page.add(result.best)
            page.write(draft)
    return found
