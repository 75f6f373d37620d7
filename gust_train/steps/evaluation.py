"""The step that scores models against true cells, and its tables."""

import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

from gust_train.diffusion.run import RECORD
from gust_train.errors import InputError, blaming
from gust_train.evaluation.results import SCORES, PairedTest, Summary
from gust_train.geometry.files import read_cells
from gust_train.models.model import Model
from gust_train.outputs import check_output_folder, csv_writer
from gust_train.platform.staging import shown, through_s3
from gust_train.progress import Progress
from gust_train.reports.evaluation import write_evaluation_page
from gust_train.reports.pages import REPORT
from gust_train.robust import evaluation as scoring
from gust_train.robust.comparison import Comparison, with_evaluations
from gust_train.robust.evaluation import Evaluation
from gust_train.robust.uncertainty import Question
from gust_train.steps.opening import open_model
from gust_train.steps.recorded import recorded_output

OUTPUT_KIND = "evaluate"
_SCORE_COLUMNS = ("model", "design", "name", "samples", "cells", "score", "value", "floor")
_DRIFT_COLUMNS = (
    "model",
    "designs",
    "cells",
    "drifted",
    "inside_before",
    "inside",
    "inside_error",
    "shift",
    "shift_error",
)


@through_s3(texts=("models", "source"))
def evaluate(
    cells: Path,
    models: Sequence[str | Path],
    out: Path,
    question: Question,
    *,
    source: str | Path,
    evaluations: int | None,
    solid: str | None,
    device: str | None,
    progress: Progress,
) -> Evaluation:
    check_output_folder(out, OUTPUT_KIND, [cells, *models, source])
    opened: dict[str, Model] = {}
    for name in models:
        model = open_model(name, device)
        # A champion changes, so the label holds its number.
        label = model.registered_as or shown(Path(name))
        if label in opened:
            raise InputError(f"{label} is given twice. Name each model once.")
        opened[label] = model
    opened = with_evaluations(opened, evaluations)
    given, origin = read_cells(cells, solid=solid), open_model(source, device)
    with blaming(cells):
        comparison = Comparison.of(given, opened, origin, question)
    return write_evaluation(comparison, out, progress)


def write_evaluation(comparison: Comparison, out: Path, progress: Progress) -> Evaluation:
    with recorded_output(out, OUTPUT_KIND, _parameters(comparison)) as run:
        run.update(name=f"evaluate {', '.join(comparison.models)}")
        evaluation = scoring.evaluate(comparison, progress)
        _write_tables(run.folder, evaluation)
        write_evaluation_page(run.folder / REPORT, evaluation)
        run.record["scores"] = _metrics(evaluation)
    return evaluation


def _metrics(evaluation: Evaluation) -> dict[str, float]:
    """By the model's number, as MLflow allows few characters in a metric's name."""
    metrics: dict[str, float] = {}
    for number, (label, summary) in enumerate(evaluation.summary.items(), 1):
        metrics |= {f"model_{number}/{score}": own.mean for score, own in summary.items()}
        if (drift := evaluation.drift.get(label)) and drift.shift:
            metrics |= {
                f"model_{number}/drifted": float(bool(drift.drifted)),
                f"model_{number}/shift": drift.shift.value,
            }
    return metrics


def is_written(comparison: Comparison, out: Path) -> bool:
    """Whether `out` holds the evaluation of just these cells, models and settings."""
    if not ((out / RECORD).is_file() and (out / REPORT).is_file()):
        return False
    return bool(json.loads((out / RECORD).read_bytes())["parameters"] == _parameters(comparison))


def _parameters(comparison: Comparison) -> dict[str, Any]:
    question = comparison.question
    parameters = {
        "task": "evaluate",
        "data_hash": comparison.cells.content_hash(),
        "samples": question.samples,
        "seed": question.seed,
        "source_version": comparison.source.version() if comparison.source else None,
        **asdict(question.material),
    }
    for number, (label, model) in enumerate(comparison.models.items(), 1):
        parameters |= {f"model_{number}": label, f"model_{number}_version": model.version()}
    return parameters


def _write_tables(folder: Path, evaluation: Evaluation) -> None:
    with csv_writer(folder / "scores.csv", _SCORE_COLUMNS) as table:
        for each in evaluation.results:
            about = (each.model, each.design, each.name, each.samples, each.cells)
            table.writerows((*about, score, *astuple(each.scores[score])) for score in SCORES if score in each.scores)
    with csv_writer(folder / "summary.csv", ["model", "score", *(field.name for field in fields(Summary))]) as table:
        for label, summary in evaluation.summary.items():
            table.writerows((label, score, *astuple(own)) for score, own in summary.items())
    with csv_writer(folder / "tests.csv", [field.name for field in fields(PairedTest)]) as table:
        table.writerows(map(astuple, evaluation.tests))
    with csv_writer(folder / "drift.csv", _DRIFT_COLUMNS) as table:
        for label, drift in evaluation.drift.items():
            figures = (getattr(each, part, None) for each in (drift.inside, drift.shift) for part in ("value", "error"))
            verdict = None if drift.drifted is None else int(drift.drifted)
            table.writerow((label, drift.designs, drift.cells, verdict, drift.inside_before, *figures))
