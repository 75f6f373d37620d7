"""The gate between a new model and its users."""

from kfp.dsl import HTML, Input, Metrics, Model, Output

from gust_train.components.definition import component


@component
def promote(ticket: str, retries: int, model: Input[Model], report: Output[HTML], metrics: Output[Metrics]) -> None:
    """Makes the model its process's champion, unless the gate refuses it. A refusal is no failure."""
    from functools import partial
    from pathlib import Path

    from gust_train.components.task import fill, running

    with running() as progress:
        from gust_train.steps.pipeline import judging, ledger

        work = partial(judging.promote, model=Path(model.path), report=Path(report.path), progress=progress)
        fill(metrics, ledger.attempt(ticket, "promotion", work, retries))
