"""The steps that look after MLflow."""

import json
from collections.abc import Callable
from pathlib import Path

from gust_train.diffusion.run import RECORD
from gust_train.errors import InputError
from gust_train.platform import interface, store
from gust_train.platform.recording import Recorder


def record(folder: Path) -> int:
    """Mirror every run of a model, an unfinished training, an evaluation or a study. Returns how many."""
    files = [file for place in ("*/runs/*/", "runs/*/", "*/", "") for file in folder.glob(place + RECORD)]
    if not files:
        raise InputError(
            f"{folder} holds no training runs and no evaluation. Give a folder that `finetune` or `evaluate` wrote."
        )
    try:
        # A fold is filed under the run that it verifies, which started earlier.
        files.sort(key=lambda file: float(json.loads(file.read_bytes())["started"]))
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder} holds a damaged {RECORD}. Copy the folder again.") from None
    with store.reachable():
        recorder = Recorder()
        for file in files:
            recorder.record(file.parent, "KILLED")
    return len(files)


def ui(port: int, ready: Callable[[str], None]) -> None:
    """A tracking server has an interface of its own; any other store is served from here."""
    if (store.named_uri() or "").startswith(("http://", "https://")):
        ready(store.shown_uri())
    else:
        interface.serve(port, ready)
