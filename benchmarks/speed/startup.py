"""How soon a command has done a trifle, from the installation and from a read-only copy of it."""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import LIBRARY_SEED
from benchmarks.speed.outputs import difference_from
from benchmarks.speed.peers import solved, textbook_stiffness
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import GUST, launch

# Root writes to read-only folders unless it gives up this right.
_AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


@contextmanager
def read_only_copy(folder: Path) -> Iterator[dict[str, str]]:
    """The package as pip leaves it, with bytecode and no cached kernels. Gives the environment of a new user."""
    shutil.copytree(Path(gust.__file__).parent, folder / "gust_train", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(folder, quiet=1)
    files, home = set(folder.rglob("*")), Path("home").resolve()
    home.mkdir()
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield {"PYTHONPATH": str(folder), "HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    if set(folder.rglob("*")) != files:
        raise RuntimeError(f"{folder} was written to, so it was not read-only.")


def run(bench: Bench) -> None:
    rounds, design = bench.sized(5, 1), gust.designs(1, seed=LIBRARY_SEED)
    gust.write_cellset(design, "one.npz")
    expected, homogenize = (
        solved(textbook_stiffness, design.nominal),
        [GUST, "homogenize", "one.npz", "--out", "one.csv"],
    )
    start_table(
        f"From start to exit: the median of {rounds} runs, with bytecode and kernels cached. The read-only copy comes "
        "without kernels, so its first run compiles them into the user's cache. The score is against the textbook.",
        *("program", "seconds", "peak GB", "score"),
    )

    def row(name: str, command: list, environment: Mapping[str, str] | None = None, rounds: int = rounds) -> float:
        costs = [launch(command, environment) for _ in range(rounds)]
        seconds = statistics.median(cost.seconds for cost in costs)
        score = difference_from(expected, "one.csv") if "homogenize" in command else ""
        print_row(name, figure(seconds), costs[-1].gigabytes, score)
        return seconds

    def judge(wanted: str, seconds: float, most: float) -> None:
        bench.target("start-up", f"{wanted} in {most} s", f"{seconds:.2f} s", seconds <= most)

    launch(homogenize)
    row("Python alone", [sys.executable, "-c", "pass"])
    row("importing NumPy and SciPy's sparse solvers", [sys.executable, "-c", "import scipy.sparse.linalg"])
    judge("`gust --help`", row("`gust --help`", [GUST, "--help"]), 0.3)
    judge("`homogenize` of one cell", row("`gust homogenize`, one cell", homogenize), 1.5)
    with read_only_copy(Path("installed").resolve()) as environment:
        row("the same, read-only: the first run", [*_AS_A_USER, *homogenize], environment, rounds=1)
        seconds = row("the same, read-only: later runs", [*_AS_A_USER, *homogenize], environment)
    judge("the same from a read-only install", seconds, 1.5)
