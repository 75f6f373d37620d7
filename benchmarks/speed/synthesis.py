"""Synthesis beside a plain SciPy loop, and its share of a training step."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import torch

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.outputs import changed_pixels
from benchmarks.speed.peers import deformed_with_scipy
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import timed
from gust_train.diffusion.batches import FreshCells
from gust_train.diffusion.denoiser import Batch
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.recipes import DEFAULT, PAPER
from gust_train.diffusion.trainer import Trainer
from gust_train.randomness import Streams


def pretraining_trainer(bench: Bench, device: torch.device) -> Trainer:
    """The default recipe's, with fewer designs to draw from, on which a step's time does not depend."""
    source = FreshCells(bench.sized(200, 8), Inputs(bench).resolution, 0, device)
    schedule = replace(DEFAULT.pretraining, batch=bench.sized(DEFAULT.pretraining.batch, 2))
    return Trainer(build_denoiser(DEFAULT.architecture).to(device), source, schedule)


def against_scipy(bench: Bench) -> None:
    designs, (process, copies) = gust.read_designs(Inputs(bench).library()), PAPER.process
    count = len(designs.nominal) * copies
    start_table(
        f"The paper's free-form deformation, for {copies} cells of each of {len(designs.nominal):,} designs, in full "
        "both ways. SciPy uses one core, and GUST all of them.",
        *("way", "seconds", "CPU seconds", "µs a cell", "score"),
    )

    def row(name: str, make: Callable[[], np.ndarray]) -> float:
        started = time.process_time()
        seconds, cells = timed(make)
        costs = map(figure, (seconds, time.process_time() - started, 1e6 * seconds / count))
        print_row(name, *costs, changed_pixels(cells, designs.nominal))
        return seconds

    gust.synthesize(designs.select(0), process, copies, device="cpu")
    plain = row("`scipy.ndimage`, cell by cell", partial(deformed_with_scipy, designs.nominal, copies))
    ours = row("`gust_train.synthesize`", lambda: gust.synthesize(designs, process, copies, device="cpu").fabricated)
    bench.target("synthesis", "4 times scipy.ndimage", f"{plain / ours:.1f} times", plain / ours >= 4, cores=2)


def within_a_step(bench: Bench) -> None:
    trainer, steps = pretraining_trainer(bench, torch.device("cpu")), bench.sized(24, 2)
    start_table(
        f"Means over {steps} steps of default pretraining. Each draws {trainer.schedule.batch} fresh cells, every one "
        "from a new process of the whole family. Where threads share a batch, each makes its own cells at the same "
        "time, and the slower counts.",
        *("step, ms", "its synthesis, ms", "share"),
    )
    trainer.advance()
    # Cells are made for a few steps at once, so the timing starts where a lot does.
    trainer.step = 0
    make, spent = FreshCells.__call__, defaultdict(list)

    def timed_cells(source: FreshCells, streams: Streams) -> Batch:
        seconds, batch = timed(partial(make, source, streams))
        spent[trainer.step].append(seconds)
        return batch

    with patch.object(FreshCells, "__call__", timed_cells):
        step = np.mean([timed(trainer.advance)[0] for _ in range(steps)])
    synthesis = sum(map(max, spent.values())) / steps
    share = float(synthesis / step)
    print_row(figure(1000 * step), figure(1000 * synthesis), f"{share:.1%}")
    bench.target("synthesis", "under 10% of a training step", f"{share:.1%}", share < 0.1)


def run(bench: Bench) -> None:
    against_scipy(bench)
    within_a_step(bench)
