"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a task, the units done and the units in all."""


def silent(task: str, done: int, total: int) -> None:
    """The progress callback of callers who want none."""
