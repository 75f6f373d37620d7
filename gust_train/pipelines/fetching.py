"""Bringing home what a run has made."""

import json
import os
from pathlib import Path

from gust_train.errors import InputError
from gust_train.outputs import check_output_folder
from gust_train.pipelines.local_run import HIDDEN, LAST_RUN
from gust_train.platform.addresses import as_path, is_address
from gust_train.platform.hashes import workspace_of
from gust_train.platform.pointers import Pointer
from gust_train.steps.datasets import bring_home
from gust_train.steps.pipeline import summary
from gust_train.steps.pipeline.ledger import Entry, read_run
from gust_train.steps.pipeline.storage import STORAGE


def fetch_run(run: str, *, storage: str | None = None, out: Path | None = None) -> tuple[list[Entry], list[Path]]:
    """Write the `.dvc` files of the run's cell sets into this workspace, and its reports and models to `out`.

    `run` is an id, or the folder that `run_pipeline` wrote. Returns the run's entries and the files to commit.
    """
    if os.path.isfile(last := Path(run, HIDDEN, LAST_RUN)):  # noqa: PTH113  False also for too long a name.
        run, storage = json.loads(last.read_bytes())
    if not (storage := storage or os.environ.get(STORAGE)):
        raise InputError(f"Give --storage or {STORAGE} the value that it has in the cluster's ConfigMap 'gust'.")
    if out and not is_address(out):
        check_output_folder(out, summary.OUTPUT_KIND)
    if not (entries := read_run(run, as_path(storage))):
        raise InputError(f"{storage} holds no run '{run}'. Check the id with `gust pipeline status`, and --storage.")
    pointers = [Pointer.model_validate_json(entry.pointer) for entry in entries if entry.pointer]
    # Whoever asks for the reports need not be in a workspace.
    written = bring_home(pointers, Path()) if not out or workspace_of(Path()) else []
    if out:
        summary.deliver(entries, storage, out)
    return entries, written
