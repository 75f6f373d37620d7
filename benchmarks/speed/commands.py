"""The table that sets a command beside its Python function and a baseline."""

from collections.abc import Callable
from typing import Any, NamedTuple

from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import launch_gust, timed


class Baseline(NamedTuple):
    name: str
    function: Callable[[], Any]
    score: Callable[[Any], str]
    """Of the function's result."""
    scale: float = 1
    """How many times more work the command does."""


def start_commands(method: str) -> None:
    start_table(
        "A command runs once, from start to exit, and its output is scored. Its function and the baseline run in a "
        "process that has started already, so it is those two that compare. The function is left out where it would "
        f"double a long job. {method}",
        *("job", "command, s", "peak GB", "function, s", "score", "baseline", "its seconds", "its score"),
    )


def time_job(
    name: str,
    arguments: str,
    score: Callable[[str], str],
    function: Callable[[], object] | None = None,
    baseline: Baseline | None = None,
    *,
    warm_up: bool = True,
) -> None:
    """`score` is given what the command printed. A first call of the function, to `warm_up`, is not timed."""
    if function and warm_up:
        function()
    own = figure(timed(function)[0]) if function else ""
    cost, beside = launch_gust(arguments), ("none", "", "")
    if baseline:
        seconds, result = timed(baseline.function)
        note = ", extrapolated" if baseline.scale != 1 else ""
        beside = baseline.name + note, figure(seconds * baseline.scale), baseline.score(result)
    print_row(name, figure(cost.seconds), cost.gigabytes, own, score(cost.printed), *beside)


def outcome(printed: str) -> str:
    """For a job that has no score: the first sentence of its last line."""
    return printed.splitlines()[-1].partition(". ")[0].removesuffix(".")
