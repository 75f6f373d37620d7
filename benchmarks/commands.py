"""Time each command from start to exit, with its peak memory, and synthesis beside a plain SciPy loop.

python benchmarks/commands.py [--folder DIR]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import ndimage, special

import gust_train as gust

GUST = Path(sys.executable).with_name("gust")
# Later commands read what earlier ones wrote.
COMMANDS = [
    "--help",
    "designs -n 1 --seed 5 --out one.npz",
    "designs -n 15 --out printed.npz",
    "designs -n 3000 --out library.npz",
    "designs -n 10000 --out large.npz",
    "plate printed.npz --cell-mm 5 --out plate",
    "plate large.npz --cell-mm 5 --choose 15 --out plate",
    "synthesize printed.npz --process resin --copies 64 --out cells.npz",
    "synthesize library.npz --process paper-source --copies 20 --out source.npz",
    "homogenize one.npz --out one.csv",
    "homogenize source.npz --out source.csv",
    "finetune cells.npz --printer P --resin R --out model",
    "sample model one.npz -n 1000 --out sampled.npz",
    "quantify model one.npz -n 1000 --out report",
    "quantify model one.npz -n 3000 --out report",
    "compensate model one.npz --out redrawn.npz",
    "optimize model one.npz --maximize C33 --max-volume 0.4 --out best",
    "demo",
]


def timed(command: str, folder: Path) -> tuple[float, float]:
    """Seconds, and gigabytes at the peak."""
    started = time.perf_counter()
    process = subprocess.Popen([GUST, *command.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"gust {command} failed.")
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def deformed_with_scipy(designs: np.ndarray, copies: int) -> np.ndarray:
    """The paper's free-form deformation, cell by cell."""
    generator, side = np.random.default_rng(0), designs.shape[1]
    share, orders = np.linspace(0, 1, side)[:, None], np.arange(6)
    basis, grid = special.comb(5, orders) * share**orders * (1 - share) ** (5 - orders), np.mgrid[:side, :side]
    cells = []
    for design in designs.astype(float):
        for _ in range(copies):
            moves = basis @ generator.normal(0, 6, (2, 6, 6)) @ basis.T
            cells.append(ndimage.map_coordinates(design, grid - moves, order=1, mode="grid-wrap") > 0.5)
    return np.array(cells)


def compare_synthesis() -> None:
    designs, copies = gust.designs(500), 20
    gust.synthesize(designs.select(0), "paper-source", copies)
    print("\n| free-form deformation | microseconds a cell |\n| --- | --- |")
    for name, make in (
        ("`scipy.ndimage`, cell by cell", lambda: deformed_with_scipy(designs.nominal, copies)),
        ("`gust_train.synthesize`", lambda: gust.synthesize(designs, "paper-source", copies)),
    ):
        started = time.perf_counter()
        make()
        print(f"| {name} | {1e6 * (time.perf_counter() - started) / (500 * copies):.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folder", type=Path, help="keep the outputs here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        # Compiles the kernels, which happens once after installation.
        for command in (
            "designs -n 20 --out one.npz",
            "plate one.npz --cell-mm 5 --choose 1 --out plate",
            "quantify prior one.npz -n 2 --out report",
        ):
            timed(command, folder)
        print("| command | seconds | peak memory, GB |\n| --- | --- | --- |")
        for command in COMMANDS:
            seconds, gigabytes = timed(command, folder)
            print(f"| `gust {command.split(' --out')[0]}` | {seconds:.1f} | {gigabytes:.2f} |", flush=True)
    compare_synthesis()


if __name__ == "__main__":
    main()
