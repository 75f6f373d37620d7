"""Keeping MLflow up to date during training, without ever slowing or stopping it."""

import json
import logging
import shlex
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gust_train.diffusion.run import RECORD
from gust_train.platform.staging import shown

if TYPE_CHECKING:
    from gust_train.platform.recording import Recorder

logger = logging.getLogger(__name__)


class Mirror:
    """Called, from any thread, with each run folder that has changed. After an outage it makes up what was missed."""

    def __init__(self) -> None:
        self.folders: set[Path] = set()
        self._behind: set[Path] = set()
        self._recorded: dict[Path, tuple[bytes, str]] = {}
        self._unfinished, self._is_queued, self._is_closed = "RUNNING", False, False
        self._lock, self._worker = threading.Lock(), ThreadPoolExecutor(1)
        self._attempt: Future[None] = Future()

    def __call__(self, folder: Path) -> None:
        with self._lock:
            self.folders.add(folder)
            self._behind.add(folder)
            if not self._is_queued:
                self._is_queued = True
                self._attempt = self._worker.submit(self._catch_up)

    def close(self, unfinished: str | None = None) -> BaseException | None:
        """Wait for a last attempt, and return why it failed. `unfinished` is the status for runs that broke off."""
        if not self._is_closed:
            self._is_closed, self._unfinished = True, unfinished or self._unfinished
            for folder in list(self.folders if unfinished else self._behind):
                self(folder)
            self._worker.shutdown()
        return self._attempt.exception() if self._behind else None

    @cached_property
    def _recorder(self) -> "Recorder":
        # Imported on the worker's thread: it takes seconds, and a bare machine has no MLflow.
        from gust_train.platform.recording import Recorder

        return Recorder()

    def _catch_up(self) -> None:
        """It stops at a failure, or a silent server would cost its timeouts once for every run."""
        with self._lock:
            self._is_queued, folders = False, list(self._behind)
        # A fold is filed under the run that it verifies, which started earlier.
        for folder in sorted(folders, key=lambda each: json.loads((each / RECORD).read_bytes())["started"]):
            with self._lock:
                self._behind.remove(folder)
            try:
                # Most changes are to checkpoints alone, which MLflow does not get.
                if self._recorded.get(folder) != (now := ((folder / RECORD).read_bytes(), self._unfinished)):
                    self._recorder.record(folder, self._unfinished)
                    self._recorded[folder] = now
            except Exception:
                with self._lock:
                    self._behind.add(folder)
                raise


@contextmanager
def mirroring(result: Path | None) -> Iterator[Mirror]:
    """`result` is where `gust record` will find the runs; None if the caller makes up for a failure itself."""
    mirror = Mirror()
    try:
        yield mirror
    except BaseException as error:
        mirror.close("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
        raise
    if (failure := mirror.close()) and result:
        # The error's own text may hold the server's address, with its password.
        logger.warning(
            "MLflow did not record this run (%s). Nothing is lost: record it later with `gust record %s`.",
            type(failure).__name__,
            shlex.quote(shown(result)),
        )
