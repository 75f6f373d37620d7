"""The folder of a training run: its parameters, curves, sample pictures and checkpoint."""

import hashlib
import json
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors.torch import load
from torch import Tensor

from gust_train.models.folder import tensor_bytes
from gust_train.outputs import DiskFullError, replacing_file

RECORD, CHECKPOINT = "run.json", "checkpoint.safetensors"
# One for all runs, since a run is also pickled for other processes.
_recording = threading.Lock()


def run_name(parameters: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(parameters, sort_keys=True).encode()).hexdigest()[:12]


class Run:
    """Runs with other parameters, the data's hash among them, get other folders, so none resumes another.

    `on_change` is called with the folder whenever its record or a checkpoint has changed, on the thread that changed
    it. Nobody can resume a run that is not `lasting`, so a full disk does not stop one.
    """

    def __init__(
        self,
        workspace: Path,
        parameters: dict[str, Any],
        on_change: Callable[[Path], None] | None,
        *,
        lasting: bool = True,
    ) -> None:
        self.folder = workspace / run_name(parameters)
        self._on_change, self._lasting = on_change, lasting
        if (self.folder / RECORD).exists():
            self.record = json.loads((self.folder / RECORD).read_bytes())
        else:
            self.record = {
                "id": uuid.uuid4().hex,
                "parameters": parameters,
                "started": time.time(),
                "curves": [],
                "finished": False,
            }

    def update(self, **fields: Any) -> None:
        self._save_record(fields)
        self._changed()

    def save_picture(self, step: int, pixels: np.ndarray) -> None:
        self._write(f"samples-{step:07d}.png", Image.fromarray(pixels).save)

    def save_checkpoint(self, tensors: dict[str, Tensor], name: str = CHECKPOINT, **fields: Any) -> None:
        """The record's `fields` go first: points beyond a checkpoint can be dropped, and missing ones not made up."""
        if fields or not (self.folder / RECORD).exists():
            self._save_record(fields)
        self._write(name, lambda draft: draft.write_bytes(tensor_bytes(tensors)))
        self._changed()

    def has(self, name: str) -> bool:
        """Whether `once` holds this result."""
        return (self.folder / f"{name}.safetensors").exists()

    def once(self, name: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        """A result that a resumed run need not compute again. It is as read from its file, resumed or not."""
        path = self.folder / f"{name}.safetensors"
        if self.has(name):
            return load(path.read_bytes())
        tensors = compute()
        self.save_checkpoint(tensors, path.name)
        return load(tensor_bytes(tensors))

    def checkpoint(self) -> dict[str, Tensor] | None:
        path = self.folder / CHECKPOINT
        return load(path.read_bytes()) if path.exists() else None

    def _save_record(self, fields: dict[str, Any]) -> None:
        with _recording:
            self.record |= fields
            self._write(RECORD, lambda draft: draft.write_text(json.dumps(self.record), encoding="utf-8"))

    def _write(self, name: str, fill: Callable[[Path], object]) -> None:
        with suppress(*([] if self._lasting else [DiskFullError])), replacing_file(self.folder / name) as draft:
            fill(draft)

    def _changed(self) -> None:
        if self._on_change is not None:
            self._on_change(self.folder)
