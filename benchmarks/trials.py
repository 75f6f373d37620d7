"""The designs, cells and models that the studies and the timings share."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

import gust_train as gust
from gust_train.diffusion.recipes import DEFAULT
from gust_train.evaluation.features import pixels
from gust_train.evaluation.neighbours import density_and_coverage
from gust_train.evaluation.printers import HELD_OUT, PRINTERS, print_cells
from gust_train.geometry.cellset import CellSet
from gust_train.synthesis.library import library_designs

PROCESSES = [*(name for name in PRINTERS if name not in HELD_OUT), "paper-target"]
OWN_PROCESSES = {file.stem: file for file in (Path(__file__).parent / "processes").glob("*.yaml")}
# Settings were tuned on designs of the seeds 11 and 12.
TRAINING_SEED, TEST_SEED = 201, 202
TEST_DESIGNS, TEST_CELLS = 12, 256
# The paper's recipe on a CPU: about as long as the default trains, folds included, and three times its time to sample.
PAPER_JOB, PAPER_EVALUATIONS = gust.Job(steps=1500, batch=16), 20


def fabricate(designs: CellSet, process: str, copies: int, seed: int, block_size: int) -> CellSet:
    make = print_cells if process in PRINTERS else gust.synthesize
    return make(designs, OWN_PROCESSES.get(process, process), copies, seed=seed, block_size=block_size)


def training_cells(process: str, size: str, seed: int = 0) -> CellSet:
    """`size` is such as 15x64: designs, and cells of each. They come in blocks of 9, as a photo gives them."""
    designs, copies = map(int, size.split("x"))
    return fabricate(gust.designs(15, seed=TRAINING_SEED).select(range(designs)), process, copies, seed, block_size=9)


def true_cells(designs: CellSet, process: str) -> CellSet:
    return fabricate(designs, process, TEST_CELLS, seed=1000, block_size=1)


@cache
def unseen_designs() -> CellSet:
    """Simple shapes recur between seeds, so those of pretraining and fine-tuning are passed over."""
    stacks = [*library_designs(DEFAULT.designs, DEFAULT.pretraining.seed), gust.designs(15, seed=TRAINING_SEED).nominal]
    seen = {digest for stack in stacks for digest in CellSet(stack).design_hashes()}
    designs = gust.designs(3 * TEST_DESIGNS, seed=TEST_SEED)
    return designs.select(np.flatnonzero([digest not in seen for digest in designs.design_hashes()])[:TEST_DESIGNS])


def kept(folder: Path | None, name: str, fit: Callable[[], gust.Model]) -> gust.Model:
    """The model of that name in the folder, fitted first if it is not there."""
    if folder is None:
        return fit()
    if not (folder / name).exists():
        fit().save(folder / name)
    return gust.load_model(folder / name)


def default_model(folder: Path | None, process: str, size: str = "15x64", folds: int = 3) -> gust.Model:
    def fit() -> gust.Model:
        return gust.finetune(training_cells(process, size), printer="simulated", resin=process, folds=folds)

    return kept(folder, f"{process}-{size}-default", fit)


def mean_scores(sampled: CellSet, true: CellSet) -> dict[str, float]:
    rows = []
    for index in range(len(true.nominal)):
        pair = sampled.cells_of(index), true.cells_of(index)
        score, (_, coverage) = gust.score(*pair), density_and_coverage(*map(pixels, pair))
        rows.append([score.distance.mean(), score.shape.mean(), score.inside.mean(), coverage])
    return dict(zip(("distance", "shape", "inside", "coverage"), np.mean(rows, axis=0), strict=True))
