"""Fine-tune the shipped prior on simulated processes, and score it on designs that it never saw.

python -m benchmarks.studies.accuracy [PROCESS ...] [--data 15x64 10x9] [--folds 3] [--also DESIGNS ...] [--gallery DIR]
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import gust_train as gust
from benchmarks.tables import print_header, print_row
from benchmarks.trials import (
    PROCESSES,
    TEST_CELLS,
    TEST_DESIGNS,
    default_model,
    mean_scores,
    true_cells,
    unseen_designs,
)
from gust_train.evaluation.intervals import INTERVAL
from gust_train.evaluation.score import COMPONENTS
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.properties import design_properties
from gust_train.robust.novelty import find_novelty
from gust_train.robust.uncertainty import Question, calibrated_draws

SHOWN = 5


def interval_scores(model: gust.Model, design: np.ndarray, sampled: np.ndarray, true: np.ndarray) -> list[float]:
    """Inside, and width over the true width, of the 90% intervals that `quantify` states."""
    nominal = design_properties(design)
    samples, made = (gust.homogenize(match_edges(cells, design)) for cells in (sampled, true))
    novelty = find_novelty(design, model.card.calibration)
    draws = calibrated_draws(model, samples, nominal, novelty, Question(len(sampled)))
    inside, widths = [], []
    for name in COMPONENTS:
        low, high = np.quantile(draws[name], INTERVAL)
        inside.append(np.mean((low <= made[name]) & (made[name] <= high)))
        widths.append((high - low) / max(np.ptp(np.quantile(made[name], INTERVAL)), 1e-9))
    return [np.mean(inside), np.median(widths)]


def save_gallery(path: Path, true: CellSet, sampled: CellSet) -> None:
    """Each row: the design, true cells, then as many sampled ones."""
    rows = [
        [design, *true.cells_of(index)[:SHOWN], *sampled.cells_of(index)[:SHOWN]]
        for index, design in enumerate(true.nominal)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(
        np.block([[np.pad(255 - 215 * cell, 2, constant_values=170) for cell in row] for row in rows])
    ).save(path)


def stated_scores(model: gust.Model, sampled: CellSet, true: CellSet) -> list[str | float]:
    if model.card.verification is None:
        return ["", ""]
    inside, width = np.transpose(
        [
            interval_scores(model, design, sampled.cells_of(index), true.cells_of(index))
            for index, design in enumerate(true.nominal)
        ]
    )
    return [inside.mean(), np.median(width)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("processes", nargs="*", default=PROCESSES)
    parser.add_argument("--data", nargs="+", default=["15x64", "10x9"], help="designs x cells to fine-tune on")
    parser.add_argument("--folds", type=int, default=3, help="0 leaves out the stated intervals, and is far quicker")
    parser.add_argument("--also", type=Path, nargs="+", default=[], help="more designs to score on, evenly sampled")
    parser.add_argument("--gallery", type=Path, help="a folder for pictures of true and sampled cells")
    parser.add_argument("--keep", type=Path, help="a folder in which models are kept, and found again")
    options = parser.parse_args()
    tests = {"generated": unseen_designs()}
    for path in options.also:
        given = gust.read_designs(path, shape=unseen_designs().shape)
        tests[path.parent.name] = given.select(
            (2 * np.arange(TEST_DESIGNS) + 1) * len(given.nominal) // (2 * TEST_DESIGNS)
        )
    print_header("process", "data", "designs", "distance", "shape", "raw inside", "coverage", "stated inside", "width")
    for process, size in product(options.processes, options.data):
        model = default_model(options.keep, process, size, options.folds)
        for name, new in tests.items():
            true, sampled = true_cells(new, process), gust.sample(model, new, TEST_CELLS)
            print_row(process, size, name, *mean_scores(sampled, true).values(), *stated_scores(model, sampled, true))
            if options.gallery:
                save_gallery(options.gallery / f"{process}-{size}-{name}.png", true, sampled)


if __name__ == "__main__":
    main()
