"""The time and memory that a command or a function takes."""

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

GUST = Path(sys.executable).with_name("gust")
ROOT = Path(__file__).resolve().parents[1]
Result = TypeVar("Result")

# A child's peak memory starts from its parent's, so a bare interpreter stands between the benchmark and the command.
_BETWEEN = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    """Of a program from start to exit. CPU time and memory cover the children that it waited for."""

    seconds: float
    cpu_seconds: float
    gigabytes: float
    """At the peak, of the largest process."""
    printed: str


def launch(command: Sequence[str | Path], environment: Mapping[str, str] | None = None, status: int = 0) -> Cost:
    """Run a program in the current folder. It can import `benchmarks`, and must exit with `status`."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    variables = {**os.environ, "PYTHONPATH": path, **(environment or {})}
    # An installed package has its bytecode.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(
        [sys.executable, "-IS", "-c", _BETWEEN, *command], env=variables, capture_output=True, text=True
    )
    if done.returncode != status:
        raise RuntimeError(f"{shlex.join(map(str, command))} exited with status {done.returncode}:\n{done.stderr}")
    *printed, usage = done.stdout.splitlines()
    seconds, cpu_seconds, peak = map(float, usage.split())
    return Cost(seconds, cpu_seconds, peak * _BYTES_PER_UNIT / 1e9, "\n".join(printed).strip())


def launch_gust(arguments: str, status: int = 0) -> Cost:
    return launch([GUST, *shlex.split(arguments)], status=status)


def timed(function: Callable[[], Result], rounds: int = 1) -> tuple[float, Result]:
    """The median of the seconds that elapse, and the last result."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result
