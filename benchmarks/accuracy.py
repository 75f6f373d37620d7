"""Fine-tune the shipped prior on simulated processes, and score it on designs that it never saw.

python benchmarks/accuracy.py [PROCESS ...] [--data 15x64 10x9] [--folds 3] [--also DESIGNS ...] [--gallery DIR]
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import gust_train as gust
from gust_train.diffusion.recipes import DEFAULT
from gust_train.evaluation.printers import HELD_OUT, PRINTERS, print_cells
from gust_train.evaluation.score import COMPONENTS
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.properties import design_properties
from gust_train.robust.novelty import find_novelty
from gust_train.robust.uncertainty import Question, calibrated_draws
from gust_train.synthesis.library import library_designs

PROCESSES = [name for name in PRINTERS if name not in HELD_OUT] + ["paper-target"]
# Settings were tuned on designs of the seeds 11 and 12.
TRAINING_SEED, TEST_SEED = 201, 202
TEST_DESIGNS, TEST_CELLS, SHOWN = 12, 256, 5


def fabricate(designs: CellSet, process: str, copies: int, seed: int, block_size: int) -> CellSet:
    make = print_cells if process in PRINTERS else gust.synthesize
    return make(designs, process, copies, seed=seed, block_size=block_size)


def unseen_designs(training: CellSet) -> CellSet:
    """Simple shapes recur between seeds, so those of pretraining and fine-tuning are passed over."""
    library = library_designs(DEFAULT.designs, DEFAULT.pretraining.seed)
    seen = {digest for designs in (training.nominal, *library) for digest in CellSet(designs).design_hashes()}
    designs = gust.designs(3 * TEST_DESIGNS, seed=TEST_SEED)
    return designs.select(np.flatnonzero([digest not in seen for digest in designs.design_hashes()])[:TEST_DESIGNS])


def interval_scores(model: gust.Model, design: np.ndarray, sampled: np.ndarray, true: np.ndarray) -> list[float]:
    """Inside, and width over the true width, of the 90% intervals that `quantify` states."""
    nominal = design_properties(design)
    samples, made = (gust.homogenize(match_edges(cells, design)) for cells in (sampled, true))
    novelty = find_novelty(design, model.card.calibration)
    draws = calibrated_draws(model, samples, nominal, novelty, Question(len(sampled)))
    inside, widths = [], []
    for name in COMPONENTS:
        low, high = np.quantile(draws[name], [0.05, 0.95])
        inside.append(np.mean((low <= made[name]) & (made[name] <= high)))
        widths.append((high - low) / max(np.ptp(np.quantile(made[name], [0.05, 0.95])), 1e-9))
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


def figures(model: gust.Model, true: CellSet, sampled: CellSet) -> list[str]:
    pairs = [(sampled.cells_of(index), true.cells_of(index)) for index in range(len(true.nominal))]
    scores = [gust.score(*pair) for pair in pairs]
    row = [f"{np.mean([getattr(score, name) for score in scores]):.2f}" for name in ("distance", "shape", "inside")]
    if model.card.verification is None:
        return [*row, "", ""]
    stated = [interval_scores(model, design, *pair) for design, pair in zip(true.nominal, pairs, strict=True)]
    inside, width = np.transpose(stated)
    return [*row, f"{inside.mean():.2f}", f"{np.median(width):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("processes", nargs="*", default=PROCESSES)
    parser.add_argument("--data", nargs="+", default=["15x64", "10x9"], help="designs x cells to fine-tune on")
    parser.add_argument("--folds", type=int, default=3, help="0 leaves out the stated intervals, and is far quicker")
    parser.add_argument("--also", type=Path, nargs="+", default=[], help="more designs to score on, evenly sampled")
    parser.add_argument("--gallery", type=Path, help="a folder for pictures of true and sampled cells")
    options = parser.parse_args()
    training = gust.designs(15, seed=TRAINING_SEED)
    tests = {"generated": unseen_designs(training)}
    for path in options.also:
        given = gust.read_designs(path, shape=training.shape)
        tests[path.parent.name] = given.select(
            (2 * np.arange(TEST_DESIGNS) + 1) * len(given.nominal) // (2 * TEST_DESIGNS)
        )
    print("| process | data | test designs | distance | shape | raw inside | stated inside | stated width |")
    print("| --- " * 8 + "|")
    for process, size in product(options.processes, options.data):
        designs, copies = map(int, size.split("x"))
        cells = fabricate(training.select(range(designs)), process, copies, seed=0, block_size=9)
        model = gust.finetune(cells, printer="simulated", resin=process, folds=options.folds)
        for name, new in tests.items():
            true = fabricate(new, process, TEST_CELLS, seed=1, block_size=1)
            sampled = gust.sample(model, new, TEST_CELLS)
            print(f"| {' | '.join([process, size, name, *figures(model, true, sampled)])} |", flush=True)
            if options.gallery:
                save_gallery(options.gallery / f"{process}-{size}-{name}.png", true, sampled)


if __name__ == "__main__":
    main()
