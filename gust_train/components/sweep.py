"""A model of one process."""

from typing import Optional

from kfp.dsl import HTML, Dataset, Input, Metrics, Model, Output

from gust_train.components.definition import component


@component
def sweep(
    ticket: str,
    retries: int,
    ray: bool,
    cells: Input[Dataset],
    model: Output[Model],
    report: Output[HTML],
    metrics: Output[Metrics],
    prior: Optional[Input[Model]] = None,  # noqa: UP045  Kubeflow does not read `| None`.
) -> bool:
    """Searches freeze strategies and learning rates, then fits and verifies the model."""
    from functools import partial
    from pathlib import Path

    from gust_train.components.task import fill, running

    with running() as progress:
        from gust_train.steps.pipeline import learning, ledger

        given, trained, page = (Path(artifact.path) for artifact in (cells, model, report))
        start = Path(prior.path) if prior else None
        work = partial(learning.sweep, cells=given, prior=start, model=trained, report=page, ray=ray, progress=progress)
        return fill(metrics, ledger.attempt(ticket, "sweep", work, retries))
