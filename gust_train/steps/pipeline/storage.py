"""Where a pipeline keeps what must outlive a task: `GUST_STORAGE`, a folder or an `s3://` address."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel

from gust_train.errors import InputError
from gust_train.outputs import MANIFEST, replacing_file
from gust_train.platform.addresses import as_path
from gust_train.platform.code import code_version
from gust_train.platform.staging import through_s3

STORAGE = "GUST_STORAGE"
CELLS = "cells.npz"
"""Within a dataset's artifact, whose own name has no suffix."""
_FINDINGS = ".findings.json"
_NUMERICAL_LIBRARIES = ("torch", "numpy", "scipy", "numba", "opencv-python-headless")

logger = logging.getLogger(__name__)


def storage() -> Path:
    if not os.environ.get(STORAGE):
        raise InputError(f"{STORAGE} is not set. Give it an s3:// address in the ConfigMap 'gust'.")
    return as_path(os.environ[STORAGE])


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def code_hash() -> str:
    """Of GUST and the libraries that shape its results. The CPU and CUDA builds of one release agree."""
    return digest(code_version(), [version(name).partition("+")[0] for name in _NUMERICAL_LIBRARIES])


def check_code(planned: str) -> None:
    """Results are cached under the planned hash, so no other code may produce them."""
    if planned != code_hash():
        raise InputError(
            f"This task runs other code ({code_version()}) than the run began with. Start the run again; on a "
            "cluster, first build --image and --cpu-image from one commit."
        )


def work_folder(kind: str, *inputs: object) -> str:
    """Within the storage. Named for all that a result depends on, so any later task finds it or its checkpoints."""
    return f"work/{kind}-{digest(code_hash(), *inputs)}"


class Findings(BaseModel):
    lines: list[str] = []
    metrics: dict[str, float] = {}


@through_s3(resumable=True)
def make_once(make: Callable[[Path], Findings], out: Path, artifact: Path) -> Findings:
    """Call `make` unless `out` is whole already, and copy it to `artifact`. Checkpoints beside `out` are kept too."""
    findings = out / _FINDINGS
    if _is_whole(out):
        logger.info("Already done, with the same code, data and settings.")
    else:
        found = make(out)
        with replacing_file(findings) as draft:
            draft.write_text(found.model_dump_json(), encoding="utf-8")
    shutil.copytree(out, artifact, dirs_exist_ok=True)
    # A task that was killed just before it wrote them has still left a whole result.
    return Findings.model_validate_json(findings.read_bytes()) if findings.is_file() else Findings()


def _is_whole(folder: Path) -> bool:
    manifest = folder / MANIFEST
    return manifest.is_file() and all((folder / name).is_file() for name in json.loads(manifest.read_bytes())["files"])
