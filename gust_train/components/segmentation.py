"""Cells from a revision's photos."""

from kfp.dsl import HTML, Dataset, Metrics, Output

from gust_train.components.definition import component


@component
def segment(ticket: str, retries: int, cells: Output[Dataset], review: Output[HTML], metrics: Output[Metrics]) -> bool:
    """Pulls one process's photos, cuts out their cells, and pushes the cell set to the DVC remote."""
    from functools import partial
    from pathlib import Path

    from gust_train.components.task import fill, running

    with running() as progress:
        from gust_train.steps.pipeline import ledger, prints

        work = partial(prints.segment, cells=Path(cells.path), review=Path(review.path), progress=progress)
        return fill(metrics, ledger.attempt(ticket, "segmentation", work, retries))
