"""Cells from a simulated printer."""

from kfp.dsl import Dataset, Metrics, Output

from gust_train.components.definition import component


@component
def synthesize(
    profile: str, seed: int, code: str, printed: Output[Dataset], test: Output[Dataset], metrics: Output[Metrics]
) -> None:
    """Generates designs, and simulates prints of some to learn from and of others to test on."""
    from pathlib import Path

    from gust_train.components.task import fill, running

    with running() as progress:
        from gust_train.steps.pipeline import scratch

        fill(metrics, scratch.synthesize(profile, seed, code, Path(printed.path), Path(test.path), progress))
