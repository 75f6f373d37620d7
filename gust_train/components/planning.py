"""The first and last tasks of a run."""

from typing import List, NamedTuple  # noqa: UP035  The names that Kubeflow gives a component's body.

from kfp.dsl import HTML, Metrics, Output

from gust_train.components.definition import component


@component
def plan_from_scratch(
    run: str, profile: str, seed: int, steps: int, trials: int, promote: bool, remote: str
) -> NamedTuple("Plan", ticket=str, code=str):  # type: ignore[valid-type]
    """Hashes the code in the image, for the cache keys of later tasks."""
    from gust_train.components.task import running

    with running():
        from gust_train.steps.pipeline import planning
        from gust_train.steps.pipeline.order import FROM_SCRATCH, Order

        entry = planning.plan_from_scratch(run, Order(FROM_SCRATCH, profile, seed, steps, trials, promote, remote))
    return entry.ticket, entry.code


@component
def plan_new_prints(
    run: str,
    profile: str,
    seed: int,
    steps: int,
    trials: int,
    promote: bool,
    remote: str,
    repo: str,
    revision: str,
    start: str,
    again: bool,
) -> List[str]:  # noqa: UP006
    """Pins the revision to a commit, and lists the processes that have new prints in it."""
    from gust_train.components.task import running

    with running():
        from gust_train.steps.pipeline import planning
        from gust_train.steps.pipeline.order import NEW_PRINTS, Order

        order = Order(NEW_PRINTS, profile, seed, steps, trials, promote, remote, repo, revision, start, again)
        return [entry.ticket for entry in planning.plan_new_prints(run, order)]


@component
def summarize(run: str, report: Output[HTML], metrics: Output[Metrics]) -> None:
    """Says what became of each process, and fails the run if one of them has failed."""
    from pathlib import Path

    from gust_train.components.task import fill, running

    with running():
        from gust_train.steps.pipeline import summary

        fill(metrics, summary.summarize(run, Path(report.path)))
