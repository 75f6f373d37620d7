"""Running a denoiser's sampler on many designs."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from gust_train.devices import mixed_precision
from gust_train.diffusion.denoiser import Denoiser
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

# On a CPU, batches that stay in the cache are fastest.
_BATCH_PIXELS = {"cpu": 1 << 17}


@dataclass(frozen=True)
class Trim:
    sharpness: float = 1.0
    """A factor on the network's log-odds, once the signal is strong."""
    offset: float = 0.0
    """Growth of the design, in pixels."""


@torch.inference_mode()
def sample_cells(denoiser: Denoiser, designs: Canvas, streams: Streams, evaluations: int, trim: Trim) -> Tensor:
    device = designs.field.device
    size = max(_BATCH_PIXELS.get(device.type, 1 << 22) // math.prod(designs.shape), 1)
    designs = designs.holding(designs.field + trim.offset)
    with mixed_precision(device):
        parts = (slice(start, start + size) for start in range(0, len(streams), size))
        return torch.cat(
            [denoiser.sample(designs[part], streams[part], evaluations, sharpness=trim.sharpness) for part in parts]
        )
