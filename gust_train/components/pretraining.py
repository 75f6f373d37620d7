"""A prior from random weights."""

from kfp.dsl import Metrics, Model, Output

from gust_train.components.definition import component


@component
def pretrain(profile: str, seed: int, code: str, prior: Output[Model], metrics: Output[Metrics]) -> None:
    """Trains a prior on all of the pod's GPUs."""
    from pathlib import Path

    from gust_train.components.task import fill, running

    with running() as progress:
        from gust_train.steps.pipeline import scratch

        fill(metrics, scratch.pretrain(profile, seed, code, Path(prior.path), progress))
