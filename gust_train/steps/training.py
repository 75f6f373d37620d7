"""The steps that train a model."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gust_train.diffusion.run import CHECKPOINT
from gust_train.fitting import pretraining
from gust_train.fitting.job import Job
from gust_train.geometry.files import read_cells
from gust_train.models.folder import OUTPUT_KIND, write_model
from gust_train.models.model import Model
from gust_train.outputs import check_output_folder, replacing_folder
from gust_train.platform.mirror import mirroring

RUNS = "runs"


def pretrain(
    cells: Path | None, out: Path, *, recipe: str, resolution: int | None, solid: str | None, job: Job
) -> Model:
    check_output_folder(out, OUTPUT_KIND, [cells] if cells else [])
    given = read_cells(cells, solid=solid) if cells else None
    return _tracked(out, job, lambda job: pretraining.pretrain(given, recipe=recipe, resolution=resolution, job=job))


def _tracked(out: Path, job: Job, fit: Callable[[Job], Model]) -> Model:
    """Train beside `out`, where the same command finds the checkpoints, and keep the runs' records in the model."""
    workspace = out.resolve().with_name(f"{out.resolve().name}.training")
    runs: set[Path] = set()
    with mirroring(out) as mirror:

        def on_record(folder: Path) -> None:
            runs.add(folder)
            mirror(folder)

        model = fit(replace(job, workspace=workspace, on_record=on_record))
        with replacing_folder(out, OUTPUT_KIND) as draft:
            write_model(draft, model.card, model.tensors())
            for folder in runs:
                shutil.copytree(folder, draft / RUNS / folder.name, ignore=shutil.ignore_patterns(CHECKPOINT, ".*"))
    for folder in runs:
        shutil.rmtree(folder)
    with suppress(OSError):
        workspace.rmdir()
    return model
