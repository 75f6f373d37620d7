"""The steps that look after MLflow. Only those that open a model import torch."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gust_train.errors import InputError
from gust_train.platform import interface, store
from gust_train.platform.staging import through_s3
from gust_train.platform.versions import Version


class Recorded(NamedTuple):
    runs: int
    version: Version | None


@through_s3()
def record(folder: Path) -> Recorded:
    """Mirror the runs of a model, an unfinished training, an evaluation or a study; and register a process's model."""
    from gust_train.models.folder import CARD, read_model
    from gust_train.platform.recording import Recorder, run_records

    runs = run_records(folder)
    if (folder / CARD).is_file() and read_model(folder)[0].process:
        return Recorded(len(runs), register(folder))
    if not runs:
        raise InputError(
            f"{folder} holds no training runs and no evaluation. Give a folder that `finetune` or `evaluate` wrote."
        )
    with store.reachable():
        recorder = Recorder()
        for place in runs:
            recorder.record(place, "KILLED")
    return Recorded(len(runs), None)


@through_s3(texts=("folder",))
def register(folder: str | Path) -> Version:
    """A model's version in the registry, which is made unless it is there already."""
    from gust_train.platform import registering

    with store.reachable():
        return registering.register(Path(folder))


def ui(port: int, ready: Callable[[str], None]) -> None:
    """A tracking server has an interface of its own; any other store is served from here."""
    if (store.named_uri() or "").startswith(("http://", "https://")):
        ready(store.shown_uri())
    else:
        interface.serve(port, ready)
