"""The steps that train a model."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from gust_train.errors import blaming
from gust_train.fitting import baselines, finetuning, pretraining
from gust_train.fitting.job import Job
from gust_train.fitting.loading import load_model
from gust_train.geometry.files import read_cells
from gust_train.models.card import ProcessName
from gust_train.models.folder import OUTPUT_KIND, write_model
from gust_train.models.model import Model
from gust_train.outputs import check_output_folder, replacing_folder
from gust_train.platform.mirror import mirroring


@dataclass(frozen=True)
class TrackedTraining:
    job: Job
    runs: set[Path]

    def save(self, model: Model, folder: Path) -> None:
        """The model with the records of its runs, but not their checkpoints."""
        with replacing_folder(folder, OUTPUT_KIND) as draft:
            write_model(draft, model.card, model.tensors())
            for run in self.runs:
                shutil.copytree(run, draft / "runs" / run.name, ignore=shutil.ignore_patterns("*.safetensors", ".*"))


@contextmanager
def tracked_training(out: Path, job: Job) -> Iterator[TrackedTraining]:
    """Checkpoints lie beside `out`, where the same command finds them, until the block has succeeded."""
    target = out.resolve()
    # A mounted volume can be written to where the folder around it cannot.
    confined = target.is_dir() and not os.access(target.parent, os.W_OK)
    workspace = target / ".training" if confined else target.with_name(f"{target.name}.training")
    runs: set[Path] = set()
    with mirroring(out) as mirror:

        def on_record(folder: Path) -> None:
            runs.add(folder)
            mirror(folder)

        yield TrackedTraining(replace(job, workspace=workspace, on_record=on_record), runs)
    for folder in runs:
        shutil.rmtree(folder)
    with suppress(OSError):
        workspace.rmdir()


def pretrain(
    cells: Path | None,
    out: Path,
    *,
    recipe: str,
    start: Path | None,
    resolution: int | None,
    solid: str | None,
    job: Job,
) -> Model:
    check_output_folder(out, OUTPUT_KIND, [path for path in (cells, start) if path])
    given = read_cells(cells, solid=solid) if cells else None
    parent = load_model(start, device=job.device) if start else None
    with tracked_training(out, job) as training:
        with blaming(cells):
            model = pretraining.pretrain(given, recipe=recipe, start=parent, resolution=resolution, job=training.job)
        training.save(model, out)
    return model


def default_folder(process: ProcessName) -> Path:
    """One folder name, whatever characters the names hold, and another for every other process."""

    def escaped(name: str) -> str:
        return "".join(letter if letter.isalnum() else quote(letter, safe=" ") for letter in name)

    name = "+".join(escaped(name) for name in (process.printer, process.resin, process.setting))
    return Path("models") / (f"%2E{name[1:]}" if name.startswith(".") else name)


def finetune(
    cells: Path,
    out: Path,
    process: ProcessName,
    *,
    start: Path | None,
    freeze: str,
    folds: int,
    resolution: int | None,
    cell_mm: float | None,
    solid: str | None,
    job: Job,
) -> Model:
    check_output_folder(out, OUTPUT_KIND, [cells, *([start] if start else [])])
    parent, given = load_model(start, device=job.device) if start else None, read_cells(cells, solid=solid)
    with tracked_training(out, job) as training:
        with blaming(cells):
            model = finetuning.finetune(
                given,
                **process.model_dump(),
                start=parent,
                freeze=freeze,
                folds=folds,
                resolution=resolution,
                cell_mm=cell_mm,
                job=training.job,
            )
        training.save(model, out)
    return model


def baseline(
    kind: str, cells: Path, out: Path, *, folds: int, resolution: int | None, solid: str | None, job: Job
) -> Model:
    check_output_folder(out, OUTPUT_KIND, [cells])
    given = read_cells(cells, solid=solid)
    with tracked_training(out, job) as training:
        with blaming(cells):
            model = baselines.baseline(kind, given, folds=folds, resolution=resolution, job=training.job)
        training.save(model, out)
    return model
