"""Progress on standard error: a bar on a terminal, and plain lines in a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from gust_train.progress import PlainLines, Progress


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield PlainLines(partial(print, file=sys.stderr, flush=True))
        return
    from rich import console, progress

    tasks: dict[str, progress.TaskID] = {}
    adding = threading.Lock()
    with progress.Progress(console=console.Console(stderr=True), transient=True) as bars:

        def update(task: str, done: int, total: int) -> None:
            with adding:
                if task not in tasks:
                    tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield update
