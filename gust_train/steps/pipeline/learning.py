"""A pipeline's sweep, and the version that it registers."""

import os
from pathlib import Path

from gust_train.errors import InputError
from gust_train.fitting.job import Job
from gust_train.fitting.loading import PRIOR
from gust_train.fitting.trials import Search
from gust_train.platform.cluster import Compute
from gust_train.platform.hashes import dvc_hash
from gust_train.platform.pointers import Pointer
from gust_train.platform.registry import opened_registry
from gust_train.platform.versions import Version
from gust_train.progress import Progress
from gust_train.reports.pages import REPORT
from gust_train.reports.sweep import sweep_figures
from gust_train.steps import sweep as sweeping
from gust_train.steps.copying import copy
from gust_train.steps.opening import open_model
from gust_train.steps.pipeline import prints
from gust_train.steps.pipeline.ledger import Entry, Metrics
from gust_train.steps.pipeline.storage import CELLS, Findings, make_once, work_folder
from gust_train.steps.tracking import register


def sweep(
    entry: Entry, cells: Path, prior: Path | None, model: Path, report: Path, ray: bool, progress: Progress
) -> Metrics:
    order, sizes = entry.order, entry.order.sizes
    if order.remote and not entry.pointer:
        prints.push(entry, cells / CELLS)
    start = str(prior or order.start or PRIOR)
    settings = [entry.process.model_dump(), order.profile, order.seed, order.steps, order.trials]
    folder = work_folder("model", dvc_hash(cells / CELLS), open_model(start, "cpu").version(), settings)

    def train(out: Path) -> Findings:
        swept = sweeping.sweep(
            cells / CELLS,
            out,
            entry.process,
            search=Search(sizes.trials),
            compute=_ray_cluster() if ray else Compute(),
            start=start,
            folds=sizes.folds,
            resolution=sizes.resolution,
            job=Job(sizes.finetuning.steps, batch=sizes.finetuning.batch, seed=order.seed, progress=progress),
            register=False,
        )
        lines = [swept.race.headline(), swept.trained.model.card.standing()]
        return Findings(lines=lines, metrics=sweep_figures(swept.race) | swept.trained.model.card.out_of_fold_scores())

    found = make_once(train, entry.place("model", folder), model)
    copy(model / REPORT, report)
    # Apart from the training, so that an outage fails the task, and its retry finds the model.
    version = register(model)
    _trace(entry, version)
    entry.note(*found.lines, f"Registered as {version}.")
    return found.metrics | {"version": version.number}


def _ray_cluster() -> Compute:
    if not (address := os.environ.get("GUST_RAY_ADDRESS")):
        raise InputError("GUST_RAY_ADDRESS is not set. Put it in the ConfigMap 'gust', or give --no-ray.")
    share = os.environ.get("GUST_GPUS_PER_TRIAL")
    return Compute(address, float(share) if share else None)


def _trace(entry: Entry, version: Version) -> None:
    """A task's paths mean nothing later, so the version names the run, the commit and the cell set's place in DVC."""
    entry.version = str(version)
    tags: dict[str, str] = {}
    if entry.order.repo:
        tags |= {"workspace": entry.order.repo, "workspace_commit": entry.order.revision}
    if entry.pointer:
        tags["data"] = Pointer.model_validate_json(entry.pointer).cells.as_posix()
    if "pipeline_run" not in version.tags:
        with opened_registry() as registry:
            registry.tag(version, tags | {"pipeline_run": entry.run})
