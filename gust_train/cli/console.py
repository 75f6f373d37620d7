"""Progress on standard error: a bar on a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gust_train.progress import Progress

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _PlainLines()
        return
    from rich import console, progress

    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(console=console.Console(stderr=True), transient=True) as bars:

        def update(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield update


class _PlainLines:
    def __init__(self) -> None:
        self.printed = time.monotonic()

    def __call__(self, task: str, done: int, total: int) -> None:
        if time.monotonic() - self.printed >= _SECONDS_BETWEEN_LINES:
            print(f"{task}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            self.printed = time.monotonic()
