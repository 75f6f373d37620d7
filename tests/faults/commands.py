"""Commands as real processes. They are forked from one that has imported the libraries, which saves seconds each."""

import multiprocessing
import os
import runpy
import shlex
import tempfile
from pathlib import Path

from ..servers.processes import PATIENCE, clean_environment

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *(f"gust_train.{name}" for name in ("cli.main", "steps.training", "steps.promotion")),
        *(f"mlflow.store.{name}.sqlalchemy_store" for name in ("tracking", "model_registry")),
        "torch._dynamo",
    ]
)
EAGER = "from gust_train.diffusion import training; training.CHECKPOINT_SECONDS = 0\n"
"""A prelude that has every step checkpointed."""
IMPATIENT = "from gust_train.platform import turns; turns.ABANDONED_SECONDS = 0.5"
"""A prelude that does not wait a minute for the turn of a command that was killed."""
UNTRACKED = {"MLFLOW_TRACKING_URI": "none://"}
"""A store that is refused at once."""


class Command:
    """Starts `gust`, after a `prelude` that may call the functions of `child.py`."""

    def __init__(self, line, *, folder=".", prelude="", environment=None, mounts=None):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        order = {
            "arguments": shlex.split(line),
            "folder": os.path.abspath(folder),  # noqa: PTH100
            "environment": clean_environment() | (environment or {}),
            "log": self._log.name,
            "prelude": prelude,
            "mounts": mounts,
        }
        child = str(Path(__file__).with_name("child.py"))
        self._process = _FORKS.Process(target=runpy.run_path, args=(child, {"order": order}))
        self._process.start()

    def ended(self, status=0):
        """All that it printed. A status of -9 is a kill's."""
        self._process.join(3 * PATIENCE)
        self._process.kill()
        with self._log:
            printed = self._log.read().decode()
        assert self._process.exitcode == status, printed
        return printed


def contents(folder):
    """Hidden files too."""
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
