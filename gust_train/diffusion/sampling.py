"""Running a denoiser's sampler on many designs."""

import math

import numpy as np
import torch
from torch import Tensor

from gust_train.devices import mixed_precision
from gust_train.diffusion.denoiser import Denoiser, Trim
from gust_train.diffusion.specks import Specks
from gust_train.native.allocator import keep_freed_memory
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.threads import even_parts, on_device, side_by_side

# On a CPU, batches that stay in the cache are fastest.
_BATCH_PIXELS = {"cpu": 24 * 64**2}
# A prime, so that specks above one another draw different lots.
_LOTS = 251


def sample_cells(denoiser: Denoiser, designs: Canvas, streams: Streams, evaluations: int, trim: Trim) -> Tensor:
    keep_freed_memory()
    device = designs.field.device
    size = max(_BATCH_PIXELS.get(device.type, 1 << 22) // math.prod(designs.shape), 1)

    @torch.inference_mode()
    def batch(part: slice) -> Tensor:
        grown = designs.holding(designs.field[part] + trim.offset)
        with mixed_precision(device):
            cells = denoiser.sample(grown, streams[part], evaluations, trim=trim)
        return thin_specks(cells, grown.cells(), streams[part], trim)

    threads = torch.get_num_threads() if device.type == "cpu" else 1
    parts = even_parts(len(streams), threads * math.ceil(len(streams) / (size * threads)))
    return torch.cat(on_device(device, batch, parts))


def thin_specks(cells: Tensor, sketches: Tensor, streams: Streams, trim: Trim) -> Tensor:
    if min(trim.kept_specks) == 1:
        return cells
    made, drawn, lots = (each.cpu().numpy() for each in (cells, sketches, streams.uniform("specks", _LOTS)))

    def thinned(part: slice) -> np.ndarray:
        return Specks.of(made[part], drawn[part]).thinned(made[part], np.array(trim.kept_specks), lots[part])

    # One core would hold a GPU up.
    parts = side_by_side(thinned, even_parts(len(made), torch.get_num_threads()))
    return torch.from_numpy(np.concatenate(parts)).to(cells.device)
