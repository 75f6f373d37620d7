"""Time homogenization beside two SciPy solves of the same generated cells.

Run as `python benchmarks/homogenization.py`. Times are the best of several rounds, in milliseconds a cell.
"""

import argparse
import runpy
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from gust_train.geometry.designs import generate_designs
from gust_train.cores import available_cores
from gust_train.mechanics.homogenization import stiffness
from gust_train.mechanics.material import Material

REFERENCE = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "mechanics" / "reference.py"))
SOLID = Material().stiffness()
# Enough work for every core to outlast the start of its thread.
PIXELS_PER_CORE = 2**21


def typical_cells(count: int, size: int) -> np.ndarray:
    """Generated designs, spread evenly through those with a volume fraction of 0.3 to 0.8."""
    designs = generate_designs(4 * count, resolution=size, seed=0).nominal
    fractions = designs.mean(axis=(1, 2))
    typical = [index for index in fractions.argsort() if 0.3 <= fractions[index] <= 0.8]
    return designs[[typical[int((rank + 0.5) * len(typical) / count)] for rank in range(count)]]


def timed(
    solve: Callable[[np.ndarray], np.ndarray], cells: np.ndarray, rounds: int, clock: Callable[[], float]
) -> tuple[float, np.ndarray]:
    """Milliseconds a cell, and the stiffness."""
    best = np.inf
    for _ in range(rounds):
        start = clock()
        result = solve(cells)
        best = min(best, clock() - start)
    return 1000 * best / len(cells), result


def with_scipy(name: str, cells: np.ndarray) -> np.ndarray:
    return np.array([REFERENCE[name](cell, SOLID) for cell in cells])


def measure(size: int, rounds: int) -> dict[str, str]:
    cells = typical_cells(max(4, 1024 // size), size)
    many = np.tile(cells, (max(1, available_cores() * PIXELS_PER_CORE // cells.size), 1, 1))
    # SuperLU works in the calling thread, and this clock leaves out idle BLAS threads that spin beside it.
    textbook, expected = timed(partial(with_scipy, "textbook_stiffness"), cells, rounds, time.thread_time)
    solid_only, _ = timed(partial(with_scipy, "solid_only_stiffness"), cells, rounds, time.thread_time)
    one_core, actual = timed(partial(stiffness, threads=1), many, rounds, time.process_time)
    all_cores, _ = timed(stiffness, many, rounds, time.perf_counter)
    return {
        "pixels": f"{size} × {size}",
        "volume fraction": f"{cells.mean():.2f}",
        "textbook, ms": f"{textbook:.1f}",
        "solid only, ms": f"{solid_only:.1f}",
        "GUST, ms": f"{one_core:.2f}",
        f"GUST on {available_cores()} cores, ms": f"{all_cores:.2f}",
        "over textbook": f"{textbook / one_core:.0f}",
        "over solid only": f"{solid_only / one_core:.1f}",
        "gain from cores": f"{one_core / all_cores:.2f}",
        "largest difference": f"{np.abs(actual[: len(cells)] - expected).max():.0e}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[64, 128, 256])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    stiffness(np.ones((1, 1, 1)))  # Compiles the kernels, or loads them.
    rows = [measure(size, options.rounds) for size in options.sizes]
    for line in [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        print("|", " | ".join(line), "|")


if __name__ == "__main__":
    main()
