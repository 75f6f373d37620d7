"""Optimize with a fine-tuned model, beside two usual methods, and judge all three on the true simulated process.

python -m benchmarks.studies.optimization PROCESS ... [--goals C33 bulk] [--keep DIR] [--gallery DIR]
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import gust_train as gust
from benchmarks.tables import print_header, print_row
from benchmarks.trials import default_model, fabricate, unseen_designs
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.material import Material
from gust_train.robust.redesign.density import optimize_density
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.symmetry import centred

VOLUME, RADII = 0.4, (3, 5, 8)
EROSIONS = {"deterministic": 0.0, "eroded and dilated": 0.2}
CHOOSING_CELLS, JUDGING_CELLS = 192, 1000


def true_cells(design: np.ndarray, process: str, count: int, seed: int) -> np.ndarray:
    return match_edges(fabricate(gust.CellSet(design), process, count, seed, block_size=1).fabricated, design)


def at_volume(field: np.ndarray, process: str, volume: float) -> np.ndarray:
    """The level of the field whose true cells have this mean volume."""
    drawn = volume
    for count in (24, CHOOSING_CELLS):
        design = field > np.quantile(field, 1 - drawn)
        drawn = design.mean() + volume - true_cells(design, process, count, seed=1).mean()
    return field > np.quantile(field, 1 - drawn)


def comparison(start: np.ndarray, goal: Goal, erosion: float, process: str, volume: float) -> np.ndarray:
    """Its filter's radius is chosen on the true process, which no user could do."""
    start, mirrors = centred(start)
    fields = [optimize_density(start, goal, VOLUME, Material(), mirrors, radius, erosion) for radius in RADII]
    designs = [at_volume(field, process, volume) for field in fields]
    return max(designs, key=lambda each: goal.figure(gust.homogenize(true_cells(each, process, CHOOSING_CELLS, 1))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("processes", nargs="+")
    parser.add_argument("--goals", nargs="+", default=["C33", "bulk"])
    parser.add_argument("--keep", type=Path, help="a folder in which models are kept, and found again")
    parser.add_argument("--gallery", type=Path, help="a folder for pictures of the designs, each with true cells")
    options = parser.parse_args()
    start = unseen_designs().nominal[0]
    print_header("process", "goal", *EROSIONS, "ours", "over the better", "claimed", "volumes", "CPU s")
    for process, name in product(options.processes, options.goals):
        model, started = default_model(options.keep, process), time.process_time()
        (result,) = gust.optimize(model, start, maximize=name, max_volume=VOLUME).results
        seconds, ours = time.process_time() - started, true_cells(result.best.design, process, JUDGING_CELLS, 1000)
        designs = [comparison(start, result.goal, erosion, process, ours.mean()) for erosion in EROSIONS.values()]
        cells = [*(true_cells(design, process, JUDGING_CELLS, 1000) for design in designs), ours]
        figures = [result.goal.figure(gust.homogenize(each)) for each in cells]
        shown, volumes = (f"{figure:.4f}" for figure in figures), " ".join(f"{each.mean():.3f}" for each in cells)
        print_row(
            process,
            name,
            *shown,
            figures[2] / max(figures[:2]),
            f"{result.figures()[1]:.4f}",
            volumes,
            f"{seconds:.0f}",
        )
        if options.gallery:
            rows = zip([*designs, result.best.design], cells, strict=True)
            picture = np.block(
                [
                    [np.pad(255 - 215 * each, 2, constant_values=170) for each in (design, *made[:5])]
                    for design, made in rows
                ]
            )
            options.gallery.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture.astype(np.uint8)).save(options.gallery / f"{process}-{name}.png")


if __name__ == "__main__":
    main()
