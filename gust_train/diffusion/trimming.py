"""Two last corrections to a trained model, so that its samples have the roughness and area of the real cells.

A network that is unsure of a pixel hedges, which leaves edges too rough; sharpening its last evaluations undoes
that. And a bias of a hundredth of a pixel, which its loss can hardly see, already shows in stiffness.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from gust_train.diffusion.batches import StoredCells
from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.sampling import Trim, sample_cells
from gust_train.randomness import Streams

_SOFTNESS_RANGE = (0.25, 1.25)
_PIXELS_FOR_ROUGHNESS, _PIXELS_FOR_AREA, _BATCH_PIXELS = 160 * 64**2, 768 * 64**2, 1 << 19


@dataclass(frozen=True)
class _Excess:
    """Of sampled over real cells, in parts of the real edge length."""

    roughness: float
    area: float


def _sums(cells: Tensor) -> Tensor:
    """Edge length, roughness and area. Roughness counts spurs and, more heavily, specks; gross defects add few."""
    down, across = cells[:, 1:] != cells[:, :-1], cells[:, :, 1:] != cells[:, :, :-1]
    sides = down[:, 1:, 1:-1].byte() + down[:, :-1, 1:-1] + across[:, 1:-1, 1:] + across[:, 1:-1, :-1]
    return torch.stack([down.sum() + across.sum(), (sides == 3).sum() + 8 * (sides == 4).sum(), cells.sum()]).cpu()


def fit_trim(denoiser: Denoiser, source: StoredCells, evaluations: int, seed: int) -> Trim:
    """Each sample is drawn under its real cell's own distortion, so that most of their scatter cancels."""
    cell_pixels, stored = source.cells[0].numel(), len(source.cells)

    def excess(trim: Trim, pixels: int) -> _Excess:
        count = min(max(pixels // cell_pixels, 16), 8 * stored)
        sampled, real = torch.zeros(2, 3, dtype=torch.int64)
        for numbers in torch.arange(count, device=source.cells.device).split(max(_BATCH_PIXELS // cell_pixels, 1)):
            streams = Streams.named([f"trim {seed}"], numbers.device).at(numbers)
            batch = source.batch(numbers * stored // count, streams)
            sampled += _sums(sample_cells(denoiser, batch.designs, streams, evaluations, trim))
            real += _sums(batch.cells)
        return _Excess(*((sampled - real)[1:] / real[0].clamp_min(1)).tolist())

    # Roughness is nearly linear in softness, the reciprocal of sharpness, so secant steps find it.
    tried = [(softness, excess(Trim(1 / softness), _PIXELS_FOR_ROUGHNESS).roughness) for softness in (1.0, 0.5)]
    softness = _root(*tried)
    tried.append((softness, excess(Trim(1 / softness), _PIXELS_FOR_ROUGHNESS).roughness))
    softness = _root(*sorted(tried, key=lambda point: abs(point[1]))[:2])
    # Counted along rows and columns, an edge is on average 4 / pi times its true length.
    offset = -excess(Trim(1 / softness), _PIXELS_FOR_AREA).area * 4 / torch.pi
    return Trim(round(1 / softness, 3), round(min(max(offset, -0.25), 0.25), 4))


def _root(first: tuple[float, float], second: tuple[float, float]) -> float:
    rise, run = second[1] - first[1], second[0] - first[0]
    if rise * run <= 0:
        return min(first, second, key=lambda point: abs(point[1]))[0]
    return min(max(first[0] - first[1] * run / rise, _SOFTNESS_RANGE[0]), _SOFTNESS_RANGE[1])
