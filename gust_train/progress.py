"""How long work tells its caller where it is."""

import threading
import time
from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a task, the units done and the units in all, from any thread."""

_SECONDS_BETWEEN_LINES = 15


def silent(task: str, done: int, total: int) -> None:
    """The progress callback of callers who want none."""


class PlainLines:
    """Progress for a log: a line now and then."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self.write, self.written = write, time.monotonic()
        self._writing = threading.Lock()

    def __call__(self, task: str, done: int, total: int) -> None:
        with self._writing:
            if time.monotonic() - self.written >= _SECONDS_BETWEEN_LINES:
                self.write(f"{task}: {done:,} of {total:,}")
                self.written = time.monotonic()
