"""Functions that compare predictions with true cells."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from gust_train.api.arguments import as_cellset, report_draft
from gust_train.evaluation.score import Score, score_cells
from gust_train.fitting.loading import PRIOR_FOLDER, load_model
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.material import Material
from gust_train.models.model import Model
from gust_train.reports.evaluation import write_evaluation_page
from gust_train.robust import evaluation
from gust_train.robust.comparison import Comparison, question_asked, with_evaluations
from gust_train.robust.evaluation import Evaluation


def evaluate(
    cells: CellSet,
    models: Model | Iterable[Model] | Mapping[str, Model],
    n: int = 256,
    *,
    source: Model | None = None,
    youngs: float = 1.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    evaluations: int | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> Evaluation:
    """Scores against true cells. Models without names are called "model-1", "model-2" and so on.

    `report` names an HTML file to write, which sets `source`, by default the prior, against the true cells.
    """
    if not isinstance(models, Mapping):
        listed = models if isinstance(models, Iterable) else [models]
        models = {f"model-{number}": model for number, model in enumerate(listed, 1)}
    question = question_asked(n, Material(youngs, poisson, plane), seed, cell_mm)
    with report_draft(report) as draft:
        if draft:
            source = source or load_model(PRIOR_FOLDER)
        comparison = Comparison.of(as_cellset(cells), with_evaluations(models, evaluations), source, question)
        scored = evaluation.evaluate(comparison)
        if draft:
            write_evaluation_page(draft, scored)
    return scored


def score(sampled: ArrayLike, true: ArrayLike) -> Score:
    """Distance, shape and inside of sampled cells `(cells, H, W)` against true ones of the same design."""
    return score_cells(CellSet(sampled).nominal, CellSet(true).nominal)
