"""The step that scores models against true cells, and its tables."""

import json
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Any

from gust_train.diffusion.run import RECORD, Run
from gust_train.errors import InputError, blaming
from gust_train.evaluation.results import SCORES, PairedTest, Summary
from gust_train.fitting.loading import load_model
from gust_train.geometry.files import read_cells
from gust_train.outputs import check_output_folder, csv_writer, replacing_folder
from gust_train.platform.mirror import mirroring
from gust_train.progress import Progress
from gust_train.reports.evaluation import write_evaluation_page
from gust_train.robust import evaluation as scoring
from gust_train.robust.comparison import Comparison, with_evaluations
from gust_train.robust.evaluation import Evaluation
from gust_train.robust.uncertainty import Question
from gust_train.steps.quantification import REPORT

OUTPUT_KIND = "evaluate"
_SCORE_COLUMNS = ("model", "design", "name", "samples", "cells", "score", "value", "floor")


def evaluate(
    cells: Path,
    models: Sequence[Path],
    out: Path,
    question: Question,
    *,
    source: Path,
    evaluations: int | None,
    solid: str | None,
    device: str | None,
    progress: Progress,
) -> Evaluation:
    check_output_folder(out, OUTPUT_KIND, [cells, *models, source])
    if twice := [path for path in models if models.count(path) > 1]:
        raise InputError(f"{twice[0]} is given twice. Name each model once.")
    opened = with_evaluations({str(path): load_model(path, device=device) for path in models}, evaluations)
    given, origin = read_cells(cells, solid=solid), load_model(source, device=device)
    with blaming(cells):
        comparison = Comparison.of(given, opened, origin, question)
    return write_evaluation(comparison, out, progress)


def write_evaluation(comparison: Comparison, out: Path, progress: Progress) -> Evaluation:
    """`out` becomes a copy of the run's folder, so that `gust record` finds the same there as was mirrored."""
    with tempfile.TemporaryDirectory() as workspace, mirroring(out) as mirror:
        run = Run(Path(workspace), _parameters(comparison), mirror)
        run.update()
        evaluation = scoring.evaluate(comparison, progress)
        _write_tables(run.folder, evaluation)
        write_evaluation_page(run.folder / REPORT, evaluation)
        # By number, as MLflow allows few characters in a metric's name.
        means = {
            f"model_{number}/{score}": own.mean
            for number, summary in enumerate(evaluation.summary.values(), 1)
            for score, own in summary.items()
        }
        run.update(finished=True, ended=time.time(), scores=means)
        with replacing_folder(out, OUTPUT_KIND) as draft:
            shutil.copytree(run.folder, draft, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return evaluation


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
