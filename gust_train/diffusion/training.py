"""The training loop of every recipe."""

import time
from dataclasses import replace

import numpy as np
import torch

from gust_train.devices import mixed_precision
from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.run import Run
from gust_train.diffusion.trainer import Trainer
from gust_train.progress import Progress
from gust_train.randomness import Streams

CHECKPOINT_SECONDS = 10.0
_CURVE_POINTS = 400
_UNREPORTED = "losses since the last curve point"
_PICTURES, _PICTURED_CELLS, _PICTURE_EVALUATIONS = 4, 6, 8


def train(trainer: Trainer, run: Run, task: str, progress: Progress) -> Denoiser:
    """Take the trainer to its last step, from the run's checkpoint if it has one. Returns the averaged network."""
    losses: list[float] = []
    if (state := run.checkpoint()) is not None:
        trainer.restore(state)
        losses = state[_UNREPORTED].tolist()
    steps = trainer.schedule.steps
    curves = [point for point in run.record["curves"] if point["step"] <= trainer.step]
    run.update(steps=steps, curves=list(curves))
    saved = time.monotonic()
    while trainer.step < steps:
        began = time.monotonic()
        metrics = trainer.advance()
        losses.append(metrics["loss"])
        if _is_due(trainer.step, steps, _CURVE_POINTS):
            curves.append(metrics | {"step": trainer.step, "loss": float(np.mean(losses)), "time": time.time()})
            losses = []
        if _is_due(trainer.step, steps, min(_PICTURES, 1 + steps // 100)):
            run.save_picture(trainer.step, _picture(trainer))
        # Where steps take seconds, waiting for one more would put too much work at stake.
        next_ends = time.monotonic() + (time.monotonic() - began)
        if trainer.step == steps or next_ends - saved >= CHECKPOINT_SECONDS:
            state = trainer.state() | {_UNREPORTED: torch.tensor(losses, dtype=torch.float64)}
            run.save_checkpoint(state, curves=list(curves))
            saved = time.monotonic()
        progress(task, trainer.step, steps)
    return trainer.averaged


def steps_per_minute(trainer: Trainer) -> float:
    """Measured on a copy, after a first step that warms up the kernels."""
    schedule = replace(trainer.schedule, steps=max(trainer.schedule.steps, 2), code_only_share=0)
    trial = Trainer(trainer.current, trainer.source, schedule)
    trial.advance()
    started = time.monotonic()
    while (elapsed := time.monotonic() - started) < 2 and trial.step < trial.schedule.steps:
        trial.advance()
    return 60 * (trial.step - 1) / elapsed


def _is_due(step: int, steps: int, times: int) -> bool:
    return step * times // steps > (step - 1) * times // steps


@torch.no_grad()
def _picture(trainer: Trainer) -> np.ndarray:
    """Three rows of grey pixels: designs as the network sees them, true cells, and sampled cells."""
    streams = Streams.named(["picture"], trainer.device).at(torch.arange(_PICTURED_CELLS, device=trainer.device))
    batch = trainer.source(streams)
    with mixed_precision(trainer.device):
        sampled = trainer.averaged.sample(batch.designs, streams, _PICTURE_EVALUATIONS, batch.codes)
    cells = 255 * torch.stack([batch.designs.cells(), batch.cells, sampled]).cpu().numpy().astype(np.uint8)
    return np.block([[np.pad(cell, 2, constant_values=128) for cell in row] for row in cells])
