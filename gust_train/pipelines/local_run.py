"""Running a pipeline on this machine, with its storage hidden inside its output."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from gust_train.components.task import FAILURE, MISTAKE, NEWS
from gust_train.errors import InputError, require_extra
from gust_train.outputs import check_output_folder, replacing_file
from gust_train.pipelines.workspace import for_this_machine
from gust_train.platform.addresses import as_path, is_address
from gust_train.platform.credentials import redacted
from gust_train.steps.pipeline import summary
from gust_train.steps.pipeline.ledger import Entry, read_run
from gust_train.steps.pipeline.order import ON_A_LAPTOP, Order
from gust_train.steps.pipeline.storage import STORAGE

HIDDEN, LAST_RUN = ".pipeline", "last-run.json"
_LOG = "log.txt"
_SECONDS_TO_STOP = 30


@dataclass(frozen=True)
class LocalRun:
    entries: list[Entry]
    report: Path | None
    """None if nothing succeeded, and so an earlier run's results were left in place."""
    failure: str | None
    """Why the run failed. A model that the gate refuses is no failure."""


def run_pipeline(
    out: str | Path, order: Order = ON_A_LAPTOP, *, storage: str | None = None, announce: Callable[[str], None] = print
) -> LocalRun:
    """Run the components through KFP's local runner. The same call resumes, and redoes only what has changed.

    `storage` is a place that others can fetch the run from, such as the cluster's.
    """
    require_extra("kfp", "gust pipeline")
    out = as_path(out)
    if is_address(out) or any(part in str(out.resolve()) for part in ("{{$", "/kfp-workspace")):
        raise InputError(f"Kubeflow's local runner cannot work in {out}. Give --out a plain folder on this machine.")
    order = for_this_machine(order)
    check_output_folder(out, summary.OUTPUT_KIND)
    hidden, run = out.resolve() / HIDDEN, f"local-{secrets.token_hex(4)}"
    within = str(as_path(storage) if storage and is_address(Path(storage)) else Path(storage or hidden).resolve())
    hidden.mkdir(parents=True, exist_ok=True)
    # The output often lies in a workspace.
    (hidden / ".gitignore").write_text("*\n", encoding="utf-8")
    try:
        with FileLock(hidden / "lock", timeout=0):
            return _concluded(out, within, run, *_execute(hidden, within, run, order, announce))
    except Timeout:
        raise InputError(f"Another pipeline is running in {out}. Wait for it, or give another --out.") from None


def _concluded(out: Path, storage: str, run: str, succeeded: bool, errors: list[str]) -> LocalRun:
    entries: list[Entry] = []
    # A run that could not be planned has left nothing, and its own error says why.
    with nullcontext() if succeeded else suppress(InputError, OSError):
        entries = read_run(run, as_path(storage))
    said = [line.removeprefix(MISTAKE).removeprefix(FAILURE) for line in errors]
    said = said or ["A task has crashed.", *(summary.verdict(entry) for entry in entries if entry.failed)]
    failure = None if succeeded else "\n".join([*said, f"The whole log is {out / HIDDEN / _LOG}."])
    if not entries:
        raise InputError("\n".join(said)) if errors and errors[0].startswith(MISTAKE) else OSError(failure)
    if all(entry.failed for entry in entries) and (out / summary.REPORT).exists():
        return LocalRun(entries, None, failure)
    with replacing_file(out / HIDDEN / LAST_RUN) as draft:
        draft.write_text(json.dumps([run, storage]), encoding="utf-8")
    summary.deliver(entries, storage, out)
    return LocalRun(entries, out / summary.REPORT, failure)


def _execute(
    hidden: Path, storage: str, run: str, order: Order, announce: Callable[[str], None]
) -> tuple[bool, list[str]]:
    """Whether the run succeeded, and the errors that ended its tasks."""
    command = [sys.executable, "-P", "-m", "gust_train.pipelines.runner", str(hidden), run, json.dumps(asdict(order))]
    environment = os.environ | {STORAGE: storage, "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"}
    errors = []
    with (
        (hidden / _LOG).open("wb", buffering=0) as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as runner,
    ):
        try:
            for raw in runner.stdout or ():
                line = redacted(raw.decode(errors="replace"))
                log.write(line.encode())
                line = line.strip()
                if line.startswith((MISTAKE, FAILURE)):
                    errors.append(line)
                elif line.startswith(NEWS):
                    announce(line.removeprefix(NEWS))
        except BaseException:
            with suppress(psutil.NoSuchProcess):
                _stop(psutil.Process(runner.pid))
            raise
    return runner.returncode == 0, errors


def _stop(runner: psutil.Process) -> None:
    """The task, which runs under a shell, gets time to close its MLflow runs and its Ray."""
    runner.suspend()
    try:
        started, tasks = runner.children(recursive=True), [task for sh in runner.children() for task in sh.children()]
    finally:
        runner.kill()
    for task in tasks:
        task.terminate()
    psutil.wait_procs(tasks, _SECONDS_TO_STOP)
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()
