"""Running a denoiser's sampler on many designs."""

import math

import numpy as np
import torch
from torch import Tensor

from gust_train.devices import mixed_precision
from gust_train.diffusion.denoiser import Denoiser, Trim
from gust_train.diffusion.specks import Specks
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

# On a CPU, batches that stay in the cache are fastest.
_BATCH_PIXELS = {"cpu": 1 << 17}
# A prime, so that specks above one another draw different lots.
_LOTS = 251


@torch.inference_mode()
def sample_cells(denoiser: Denoiser, designs: Canvas, streams: Streams, evaluations: int, trim: Trim) -> Tensor:
    device = designs.field.device
    size = max(_BATCH_PIXELS.get(device.type, 1 << 22) // math.prod(designs.shape), 1)
    designs = designs.holding(designs.field + trim.offset)
    with mixed_precision(device):
        parts = (slice(start, start + size) for start in range(0, len(streams), size))
        cells = torch.cat([denoiser.sample(designs[part], streams[part], evaluations, trim=trim) for part in parts])
    return thin_specks(cells, designs.cells(), streams, trim)


def thin_specks(cells: Tensor, sketches: Tensor, streams: Streams, trim: Trim) -> Tensor:
    if min(trim.kept_specks) == 1:
        return cells
    made, lots = cells.cpu().numpy(), streams.uniform("specks", _LOTS).cpu().numpy()
    thinned = Specks.of(made, sketches.cpu().numpy()).thinned(made, np.array(trim.kept_specks), lots)
    return torch.from_numpy(thinned).to(cells.device)
