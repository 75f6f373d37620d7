"""Between a run and the DVC remote: a process's photos come in, and its cell set goes back."""

from pathlib import Path

from gust_train.progress import Progress
from gust_train.reports.reviews import Outputs
from gust_train.steps import datasets
from gust_train.steps.copying import copy
from gust_train.steps.pipeline.ledger import Entry, Metrics
from gust_train.steps.pipeline.storage import CELLS


def segment(entry: Entry, cells: Path, review: Path, progress: Progress) -> Metrics:
    made = datasets.make_cells(entry.order.repo, entry.order.revision, entry.key, cells / CELLS, progress)
    entry.note(f"{len(made.fabricated):,} cells of {len(set(made.design))} designs.")
    # A process that brings its own cell set has no photos to review.
    if (page := Outputs.beside(cells / CELLS).page).is_file():
        copy(page, review)
    copy(cells, entry.place("segmentation"))
    push(entry, cells / CELLS)
    return {"cells": len(made.fabricated), "designs": len(set(made.design))}


def push(entry: Entry, cells: Path) -> None:
    order = entry.order
    pointer = datasets.push_cells(cells, entry.key, repo=order.repo, revision=order.revision, remote=order.remote)
    entry.pointer = pointer.model_dump_json()
