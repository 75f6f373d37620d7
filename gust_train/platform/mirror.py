"""Keeping MLflow up to date during training, without ever slowing or stopping it."""

import logging
import shlex
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from gust_train.platform.staging import shown

if TYPE_CHECKING:
    from gust_train.platform.recording import Recorder

logger = logging.getLogger(__name__)


@contextmanager
def mirroring(result: Path | None) -> Iterator[Callable[[Path], None]]:
    """Yields a callback for run folders that have changed.

    `result` is where `gust record` will find them; None if the caller makes up for a failure itself.
    """
    latest: dict[Path, Future[str]] = {}

    @cache
    def recorder() -> "Recorder":
        # Imported on the worker's thread: it takes seconds, and a bare machine has no MLflow.
        from gust_train.platform.recording import Recorder

        return Recorder()

    def changed(folder: Path, unfinished: str = "RUNNING") -> None:
        if folder in latest:
            latest[folder].cancel()
        latest[folder] = worker.submit(lambda: recorder().record(folder, unfinished))

    with ThreadPoolExecutor(1) as worker:
        try:
            yield changed
        except BaseException as error:
            for folder in list(latest):
                changed(folder, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
    failures = [failure for future in latest.values() if (failure := future.exception())]
    if failures and result:
        # The error's own text may hold the server's address, with its password.
        logger.warning(
            "MLflow did not record this run (%s). Nothing is lost: record it later with `gust record %s`.",
            type(failures[0]).__name__,
            shlex.quote(shown(result)),
        )
