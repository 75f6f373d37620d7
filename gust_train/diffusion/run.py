"""The folder of a training run: its parameters, curves, sample pictures and checkpoint."""

import hashlib
import json
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor

from gust_train.models.folder import tensor_bytes
from gust_train.outputs import replacing_file

RECORD, CHECKPOINT = "run.json", "checkpoint.safetensors"


def run_name(parameters: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(parameters, sort_keys=True).encode()).hexdigest()[:12]


class Run:
    """Runs with other parameters, the data's hash among them, get other folders, so none resumes another.

    `on_change` is called with the folder whenever its record has changed.
    """

    def __init__(self, workspace: Path, parameters: dict[str, Any], on_change: Callable[[Path], None] | None) -> None:
        self.folder = workspace / run_name(parameters)
        self._on_change = on_change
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
        self.record |= fields
        with replacing_file(self.folder / RECORD) as draft:
            draft.write_text(json.dumps(self.record), encoding="utf-8")
        if self._on_change is not None:
            self._on_change(self.folder)

    def save_picture(self, step: int, pixels: np.ndarray) -> None:
        with replacing_file(self.folder / f"samples-{step:07d}.png") as draft:
            Image.fromarray(pixels).save(draft)

    def save_checkpoint(self, tensors: dict[str, Tensor], name: str = CHECKPOINT) -> None:
        with replacing_file(self.folder / name) as draft:
            draft.write_bytes(tensor_bytes(tensors))

    def has(self, name: str) -> bool:
        """Whether `once` holds this result."""
        return (self.folder / f"{name}.safetensors").exists()

    def once(self, name: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
        """A result that a resumed run need not compute again."""
        path = self.folder / f"{name}.safetensors"
        if not self.has(name):
            self.save_checkpoint(compute(), path.name)
        return load_file(path)

    def checkpoint(self) -> dict[str, Tensor] | None:
        return load_file(self.folder / CHECKPOINT) if (self.folder / CHECKPOINT).exists() else None
