"""The function that predicts the spread of each design's properties."""

from collections.abc import Iterable
from pathlib import Path

from gust_train.api.arguments import Designs, as_cellset, report_draft
from gust_train.mechanics.material import Material
from gust_train.models.model import Model
from gust_train.reports.uncertainty import UncertaintyPage
from gust_train.robust.uncertainty import Question, Uncertainty, uncertainties


def quantify(
    model: Model,
    designs: Designs,
    n: int = 1000,
    *,
    spec: str | Iterable[str] = (),
    edges: str = "matched",
    part: str | None = None,
    youngs: float = 1.0,
    youngs_cv: float = 0.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> list[Uncertainty]:
    """The distribution of each design's properties. `report` names an HTML file to write them to."""
    question = Question.asked(n, spec, Material(youngs, poisson, plane), edges, part, youngs_cv, seed, cell_mm)
    with report_draft(report) as draft:
        results = list(uncertainties(model, as_cellset(designs), question))
        if draft:
            page = UncertaintyPage(model, question)
            for result in results:
                page.add(result)
            page.write(draft)
    return results
