"""The steps that train a model."""

import hashlib
import logging
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from gust_train.diffusion.recipes import Recipe
from gust_train.errors import InputError, blaming
from gust_train.fitting import baselines, finetuning, pretraining
from gust_train.fitting.job import Job
from gust_train.fitting.loading import PRIOR
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_cells
from gust_train.models.card import ProcessName
from gust_train.models.folder import CARD, OUTPUT_KIND, write_model
from gust_train.models.model import Model
from gust_train.outputs import check_output_file, check_output_folder, copy_files, discard, is_clutter, replacing_folder
from gust_train.platform.lineage import lineage_of, write_lineage
from gust_train.platform.mirror import Mirror, mirroring
from gust_train.platform.names import model_name
from gust_train.platform.staging import shown, through_s3
from gust_train.platform.versions import Version
from gust_train.steps.opening import open_model

_WAITING = Path("models")

logger = logging.getLogger(__name__)


class Trained(NamedTuple):
    model: Model
    folder: Path | None
    """None if only the registry holds the model."""
    version: Version | None
    """None if it was not registered, as in an outage."""


@dataclass(frozen=True)
class TrackedTraining:
    job: Job
    mirror: Mirror

    def save(
        self, model: Model, folder: Path, lineage: dict[str, str] | None = None, extras: Path | None = None
    ) -> None:
        """The model with the records of its runs, but not their checkpoints."""
        with replacing_folder(folder, OUTPUT_KIND) as draft:
            if extras:
                copy_files(extras, draft)
            write_model(draft, model.card, model.tensors())
            if lineage:
                write_lineage(draft, lineage)
            for run in self.mirror.folders:
                copy_files(run, draft / "runs" / run.name, lambda file: is_clutter(file) or file.match("*.safetensors"))


@contextmanager
def tracked_training(out: Path, job: Job, *, warn: bool = True) -> Iterator[TrackedTraining]:
    """Checkpoints lie beside `out`, where the same command finds them, until the block has succeeded.

    `warn` is whether to say so if MLflow misses a run.
    """
    target = out.resolve()
    # The folder around a mounted volume may be read-only, or go with its container.
    confined = target.is_mount() or (target.is_dir() and not os.access(target.parent, os.W_OK))
    workspace = target / ".training" if confined else target.with_name(f"{target.name}.training")
    if workspace.is_file():
        raise InputError(f"{workspace} is a file, and checkpoints go in a folder of that name. Give another --out.")
    with mirroring(out if warn else None) as mirror:
        yield TrackedTraining(replace(job, workspace=workspace, on_record=mirror), mirror)
    # The model is safe, so a failure to tidy up is no failure.
    with suppress(OSError):
        for folder in mirror.folders:
            discard(folder)
        workspace.rmdir()


@through_s3(resumable=True, texts=("start",))
def pretrain(
    cells: Path | None,
    out: Path,
    *,
    recipe: str | Recipe,
    start: str | Path | None,
    resolution: int | None,
    solid: str | None,
    job: Job,
) -> Model:
    check_output_folder(out, OUTPUT_KIND, [path for path in (cells, start) if path])
    given = read_cells(cells, solid=solid) if cells else None
    parent = open_model(start, job.device) if start else None
    with tracked_training(out, job) as training:
        with blaming(cells):
            model = pretraining.pretrain(given, recipe=recipe, start=parent, resolution=resolution, job=training.job)
        training.save(model, out)
    return model


@through_s3(resumable=True, texts=("start",))
def finetune(
    cells: Path,
    out: Path | None,
    process: ProcessName,
    *,
    start: str | Path | None,
    freeze: str,
    folds: int,
    resolution: int | None,
    cell_mm: float | None,
    solid: str | None,
    job: Job,
    register: bool = True,
) -> Trained:
    def fit(given: CellSet, parent: Model | None, job: Job) -> Model:
        names = process.model_dump()
        return finetuning.finetune(
            given, **names, start=parent, freeze=freeze, folds=folds, resolution=resolution, cell_mm=cell_mm, job=job
        )

    return train_process(cells, out, process, fit, start=start, solid=solid, job=job, register=register)


def train_process(
    cells: Path,
    out: Path | None,
    process: ProcessName,
    fit: Callable[[CellSet, Model | None, Job], Model],
    *,
    start: str | Path | None,
    solid: str | None,
    job: Job,
    register: bool = True,
    extras: Path | None = None,
) -> Trained:
    """Fit, save and register a model of one process. The files in `extras` join its folder.

    Without `out`, the model is in a folder under `models/` until the registry has it.
    """
    if out is None and not register:
        raise InputError("--no-register needs --out, or the model would be kept nowhere. Give a folder.")
    place = out or _WAITING / model_name(process)
    if out:
        check_output_folder(out, OUTPUT_KIND, [cells, *([start] if start else [])])
    else:
        check_output_file(_WAITING / CARD)
    parent, given = open_model(start, job.device) if start else None, read_cells(cells, solid=solid)
    lineage = lineage_of(cells, (parent and parent.registered_as) or shown(start or PRIOR))
    with tracked_training(place, job, warn=not register) as training:
        with blaming(cells):
            model = fit(given, parent, training.job)
        # A name of its own, so that no other model replaces one that is still waiting.
        contents = hashlib.sha256((model.version() + model.card.model_dump_json()).encode()).hexdigest()
        folder = out or place.with_name(f"{place.name}-{contents[:8]}")
        training.save(model, folder, lineage, extras)
        # While the checkpoints are there, or the same command would train anew after a kill during this wait.
        training.mirror.close()
        version = _registered(folder) if register else None
    if out or not version:
        return Trained(model, folder, version)
    discard(folder)
    with suppress(OSError):
        _WAITING.rmdir()
    return Trained(model, None, version)


def _registered(folder: Path) -> Version | None:
    try:
        from gust_train.steps.tracking import register

        return register(folder)
    except Exception as error:
        # Whatever failed, the training has succeeded. The error's text may hold the server's password.
        logger.warning(
            "MLflow did not register this model (%s). Nothing is lost: register it later with `gust record %s`.",
            type(error).__name__,
            shlex.quote(shown(folder)),
        )
        return None


@through_s3(resumable=True)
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
