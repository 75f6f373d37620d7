"""Homogenization beside library solves of the same cells."""

from functools import partial

import numpy as np

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import LIBRARY_SEED
from benchmarks.speed.peers import library_solvers, solved, textbook_stiffness, timed_on_one_core
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import timed
from gust_train.cores import available_cores
from gust_train.mechanics.homogenization import stiffness

# Enough work for every core to outlast the start of its thread.
_PIXELS = 2**22


def typical_cells(count: int, side: int) -> np.ndarray:
    """Generated designs, spread evenly through those with a volume fraction of 0.3 to 0.8."""
    designs = gust.designs(4 * count, resolution=side, seed=LIBRARY_SEED).nominal
    fractions = designs.mean(axis=(1, 2))
    typical = [index for index in fractions.argsort() if 0.3 <= fractions[index] <= 0.8]
    return designs[[typical[int((rank + 0.5) * len(typical) / count)] for rank in range(count)]]


def measure(bench: Bench, side: int, count: int) -> tuple[float, float, float, float]:
    """Milliseconds a cell: the textbook, the best library solve, and GUST on one core and on two."""
    cells = typical_cells(count, side)
    many = np.tile(cells, (bench.sized(max(_PIXELS // cells.size, 1), 1), 1, 1))
    seconds, expected = timed_on_one_core(textbook_stiffness, cells)
    textbook = 1000 * seconds / count

    def row(name: str, seconds: float, found: np.ndarray) -> float:
        milliseconds, difference = 1000 * seconds / len(found), np.abs(found[:count] - expected).max()
        speed = figure(textbook / milliseconds)
        print_row(f"{side} × {side}", f"{cells.mean():.2f}", name, figure(milliseconds), speed, f"{difference:.0e}")
        return milliseconds

    row("textbook", seconds, expected)
    library = min(row(name, *timed_on_one_core(solver, cells)) for name, solver in library_solvers().items())
    one, two = (
        row(f"GUST, {name}", *timed(partial(stiffness, many, threads=threads), rounds=3))
        for threads, name in ((1, "one core"), (2, "two cores"))
    )
    return textbook, library, one, two


def run(bench: Bench) -> None:
    counts = bench.sized({64: 24, 128: 8, 256: 4}, {32: 2})
    start_table(
        f"Means over {', '.join(map(str, counts.values()))} generated designs, assembly included. The textbook meshes "
        "every pixel, with void at 1e-9, and uses SciPy's `splu`. Library solves run on one core, once. GUST solves "
        "the same cells many times over, and its time is the median of three rounds. The difference is the largest "
        "from the textbook's stiffness, in units of Young's modulus.",
        *("pixels", "volume fraction", "solver", "ms a cell", "times the textbook's speed", "difference"),
    )
    solid = np.ones((1, 8, 8), np.uint8)
    stiffness(solid)
    for solver in library_solvers().values():
        solved(solver, solid)
    for side, count in counts.items():
        textbook, library, one, two = measure(bench, side, count)
        job = f"homogenization, {side} × {side}"
        if side == min(counts):
            measured = f"{textbook / one:.0f} times, {figure(one)} ms"
            bench.target(job, "75 times the textbook, about 1 ms", measured, textbook / one >= 75)
            met = one / two >= 1.8 if available_cores() > 1 else None
            bench.target(job, "1.8 times more on two cores", f"{one / two:.2f} times", met)
        bench.target(job, "4 times the best library solve", f"{library / one:.1f} times", library / one >= 4)
