"""Networks and data small enough to train within a test."""

from dataclasses import replace

import numpy as np
import torch

from gust_train.diffusion.denoiser import Batch
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.settings import Architecture, Schedule
from gust_train.diffusion.trainer import Trainer
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

CPU = torch.device("cpu")
ARCHITECTURES = {
    "logits": Architecture(widths=(8, 8), fold=4, attention_from=1, embedding=8, code_size=2),
    "noise": Architecture("noise", widths=(8, 8), fold=4, attention_from=1, norm_groups=2, spade_hidden=4, embedding=8),
}
SCHEDULE = Schedule(steps=6, batch=2, learning_rate=0.01, code_learning_rate=0.02, gradient_limit=1, average_power=2)
_ROWS = np.mgrid[:32, :32][0]
BANDS = Canvas.around(np.stack([abs(_ROWS - centre) < 5 for centre in range(8, 24)]), CPU)


def streams_for(count):
    return Streams.named(["test"], CPU).at(torch.arange(count))


def thickened_bands(streams):
    designs = BANDS[streams.integers("design", len(BANDS.field))]
    return Batch(designs, designs.window(designs.field) > -2)


def pretrained(objective, **changes):
    """Layers that start at zero pass no gradient, so every weight is disturbed, as training would."""
    denoiser = build_denoiser(replace(ARCHITECTURES[objective], **changes))
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for weight in denoiser.parameters():
            weight += 0.05 * torch.randn(weight.shape, generator=generator)
    return denoiser


def trainer_for(start, **changes):
    return Trainer(start, thickened_bands, replace(SCHEDULE, **changes))


def finish(trainer):
    return [trainer.advance()["loss"] for _ in range(trainer.step, trainer.schedule.steps)]


def differing(first, second):
    """The names of the tensors that are not bit-identical."""
    first, second = (each if isinstance(each, dict) else each.state_dict() for each in (first, second))
    assert first.keys() == second.keys()
    return {name for name in first if first[name].numpy().tobytes() != second[name].numpy().tobytes()}
