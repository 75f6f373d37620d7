"""KFP's local runner. It takes over `print`, the root logger and more, so it gets a process of its own."""

import json
import os
import shlex
import signal
import sys
import warnings
from importlib.util import cache_from_source
from pathlib import Path
from tempfile import TemporaryDirectory

from kfp import local
from kfp.local import subprocess_task_handler

from gust_train.pipelines.compiling import graph
from gust_train.pipelines.target import Target
from gust_train.steps.pipeline.order import Order


def main(root: Path, run: str, order: Order) -> None:
    # Our parent stops us. After a KeyboardInterrupt, the runner would still work through the rest of a loop.
    signal.signal(signal.SIGINT, lambda *_: None)
    warnings.filterwarnings("ignore", "You may be attemping to run a task that uses custom or non-Python base image")
    with TemporaryDirectory(dir=root) as scratch:
        # Where the installation has no bytecode and may write none, every task would compile torch and MLflow anew.
        if sys.dont_write_bytecode and not Path(cache_from_source(local.__file__)).exists():
            os.environ.update(PYTHONPYCACHEPREFIX=str(Path(scratch, "bytecode")), PYTHONDONTWRITEBYTECODE="")

        def with_this_python(command: list[str], python: str) -> list[str]:
            """KFP's own replaces "python3" in users' paths too, breaks on a space, and leaves its folders behind."""
            interpreter, folder = f"{shlex.quote(python)} -P -m", f"mktemp -d {shlex.quote(f'{scratch}/XXXXXX')}"
            return [
                part.replace("python3 -m", interpreter).replace("mktemp -d", folder)
                if "$program_path" in part
                else part
                for part in command
            ]

        subprocess_task_handler.replace_python_executable = with_this_python
        runner = local.SubprocessRunner(use_venv=False)
        local.init(runner, str(root / "tasks"), str(Path(scratch, "workspace")), enable_caching=True)
        graph(order, Target(None, run))()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Order(**json.loads(sys.argv[3])))
