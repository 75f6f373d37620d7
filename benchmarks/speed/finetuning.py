"""The default fine-tune, beside the length of the paper's."""

import shutil
from dataclasses import replace

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import MODEL, PROCESS, Inputs, as_options
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import launch_gust, timed
from gust_train.devices import choose_device
from gust_train.diffusion.batches import StoredCells
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.recipes import PAPER
from gust_train.diffusion.trainer import Trainer

_PAPER_BATCH = 8


def paper_seconds(cells: gust.CellSet) -> float:
    """Of its whole schedule, from the pace of a small batch."""
    device, schedule = choose_device(), PAPER.finetuning
    network = build_denoiser(PAPER.architecture).to(device)
    trainer = Trainer(network, StoredCells(cells, device), replace(schedule, batch=_PAPER_BATCH))
    trainer.advance()
    return timed(trainer.advance, rounds=2)[0] * schedule.steps * schedule.batch / _PAPER_BATCH


def run(bench: Bench) -> None:
    inputs = Inputs(bench)
    printed, unseen = gust.read_cells(inputs.printed()), gust.read_cells(inputs.unseen())
    inputs.warm_up()
    start_table(
        f"{len(printed.fabricated):,} cells of {len(printed.nominal)} designs from `{PROCESS}`, a simulated printer "
        "that no setting was tuned on. The command runs from start to exit, with its folds and a new MLflow store. "
        f"Scores are on {len(unseen.nominal)} unseen designs, against {len(unseen.cells_of(0))} true cells each. "
        f"The paper's {PAPER.finetuning.steps:,} steps of {PAPER.finetuning.batch} cells are extrapolated from two "
        f"steps of {_PAPER_BATCH} on its full network, and so have no score.",
        *("fine-tune", "seconds", "CPU seconds", "peak GB", "distance", "shape"),
    )
    cost = launch_gust(f"finetune {inputs.printed()} {as_options(inputs.default_settings())} --out model")
    if MODEL.exists():
        shutil.rmtree(MODEL)
    shutil.move("model", MODEL)
    scores = inputs.scores(inputs.model())
    shown = (f"{scores[name]:.3f}" for name in ("distance", "shape"))
    print_row("`gust finetune`", figure(cost.seconds), figure(cost.cpu_seconds), cost.gigabytes, *shown)
    measured = f"{cost.seconds:.0f} s, at a distance of {scores['distance']:.3f}"
    bench.target("fine-tuning", "the default run within 5 minutes", measured, cost.seconds <= 300, cores=2)
    print_row("the paper's recipe, extrapolated", figure(paper_seconds(printed)), "", "", "", "")
