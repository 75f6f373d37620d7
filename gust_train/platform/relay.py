"""Run folders travel between workers and the driver through an actor on the head node, so no disk is shared."""

import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import ray

from gust_train.outputs import is_clutter, replacing_file
from gust_train.platform.cluster import ON_HEAD

Files = dict[str, bytes]


class Arrival(NamedTuple):
    """Files that have changed in a run's folder."""

    run: str
    files: Files


class _Store:
    def __init__(self) -> None:
        self.runs: dict[str, Files] = {}
        self.news: deque[Any] = deque()
        self.rounds: dict[int, int] = {}

    def keep(self, run: str, files: Files) -> None:
        self.runs.setdefault(run, {}).update(files)

    def deliver(self, run: str, files: Files) -> None:
        self.keep(run, files)
        # A driver on a slow line gets the latest checkpoint, and no queue of older ones fills the head's memory.
        for waiting in self.news:
            if isinstance(waiting, Arrival) and waiting.run == run:
                waiting.files.update(files)
                return
        self.news.append(Arrival(run, dict(files)))

    def files(self, run: str) -> Files:
        return self.runs.get(run, {})

    def drop(self, run: str) -> None:
        self.runs.pop(run, None)

    def tell(self, message: Any) -> None:
        self.news.append(message)

    def take(self) -> list[Any]:
        return [self.news.popleft() for _ in range(min(len(self.news), 4))]

    def set_round(self, trial: int, number: int) -> None:
        self.rounds[trial] = number

    def round(self, trial: int) -> int:
        return self.rounds[trial]


class Relay:
    """A handle, which may be sent to workers. Every call returns once it has been carried out."""

    def __init__(self) -> None:
        self._name = f"gust-relay-{uuid.uuid4().hex}"
        self._store: Any = ray.remote(**ON_HEAD)(_Store).options(name=self._name).remote()

    def __getstate__(self) -> str:
        # A Ray Client's handle means nothing on the cluster, and a name does.
        return self._name

    def __setstate__(self, name: str) -> None:
        self._name, self._store = name, ray.get_actor(name)

    def lend(self, folder: Path) -> None:
        """Offer workers what an earlier attempt left of a run."""
        if folder.is_dir():
            ray.get(self._store.keep.remote(folder.name, {file.name: file.read_bytes() for file in _files(folder)}))

    def drop(self, run: str) -> None:
        ray.get(self._store.drop.remote(run))

    def tell(self, message: Any) -> None:
        ray.get(self._store.tell.remote(message))

    def news(self) -> Iterator[Any]:
        """Arrivals and messages since the last call, in order."""
        while taken := ray.get(self._store.take.remote()):
            yield from taken

    def set_round(self, trial: int, number: int) -> None:
        ray.get(self._store.set_round.remote(trial, number))

    def round(self, trial: int) -> int:
        """The round that a trial is due for. A worker that takes it over from another cannot know."""
        return int(ray.get(self._store.round.remote(trial)))

    @contextmanager
    def borrowed(self, runs: Iterable[str]) -> Iterator["Loan"]:
        """On a worker: a workspace that holds these runs as they were last seen anywhere."""
        with tempfile.TemporaryDirectory(prefix="gust-") as workspace:
            for run in runs:
                unpack(Arrival(run, ray.get(self._store.files.remote(run))), Path(workspace))
            loan = Loan(Path(workspace), self._store)
            yield loan
            for folder in sorted(loan.changed):
                loan.on_record(folder)


class Loan:
    def __init__(self, workspace: Path, store: Any) -> None:
        self.workspace, self._store = workspace, store
        self.changed: set[Path] = set()
        self._sent = {file: _stamp(file) for folder in workspace.iterdir() for file in _files(folder)}
        self._sending = threading.Lock()

    def on_record(self, folder: Path) -> None:
        with self._sending:
            self.changed.add(folder)
            if new := {file: now for file in _files(folder) if self._sent.get(file) != (now := _stamp(file))}:
                ray.get(self._store.deliver.remote(folder.name, {file.name: file.read_bytes() for file in new}))
                self._sent |= new


def unpack(arrival: Arrival, workspace: Path) -> Path:
    # A record goes before its checkpoint, as training itself writes them.
    for name in sorted(arrival.files, key=lambda name: name.endswith(".safetensors")):
        with replacing_file(workspace / arrival.run / name) as draft:
            draft.write_bytes(arrival.files[name])
    return workspace / arrival.run


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if file.is_file() and not is_clutter(file)]


def _stamp(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size
