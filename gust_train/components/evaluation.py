"""Scores of a new model."""

from kfp.dsl import HTML, Dataset, Input, Metrics, Model, Output

from gust_train.components.definition import component


@component
def evaluate(
    ticket: str,
    retries: int,
    cells: Input[Dataset],
    model: Input[Model],
    report: Output[HTML],
    metrics: Output[Metrics],
) -> None:
    """Scores the new model beside the one that it would replace."""
    from functools import partial
    from pathlib import Path

    from gust_train.components.task import fill, running

    with running() as progress:
        from gust_train.steps.pipeline import judging, ledger

        given, trained, page = (Path(artifact.path) for artifact in (cells, model, report))
        work = partial(judging.evaluate, cells=given, model=trained, report=page, progress=progress)
        fill(metrics, ledger.attempt(ticket, "evaluation", work, retries))
