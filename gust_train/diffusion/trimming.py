"""Last corrections to a trained model, so that its samples have the roughness, defects and area of the real cells.

A network that is unsure of a pixel hedges, which leaves edges too rough and specks too many; sharpening its last
evaluations and thinning the specks undo that. And a bias of a hundredth of a pixel, which its loss can hardly see,
already shows in stiffness.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gust_train.diffusion.batches import StoredCells
from gust_train.diffusion.denoiser import UNTRIMMED, Denoiser, Trim
from gust_train.diffusion.gross_defects import next_boldness
from gust_train.diffusion.keeping import FORGETFUL, Keeper
from gust_train.diffusion.sampling import sample_cells, thin_specks
from gust_train.diffusion.specks import Specks
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import window_blur

_FIRST_SOFTNESSES, _SOFTNESS_RANGE, _MOST_OFFSET = (1.0, 0.5), (0.2, 1.25), 0.25
_PIXELS_FOR_ROUGHNESS, _PIXELS_FOR_AREA, _PIXELS_FOR_DEFECTS = (cells * 64**2 for cells in (128, 768, 1536))
_PIXELS_KEPT_AT_ONCE = 384 * 64**2
# A training of a few steps is wanted quickly, and errs by more than a trim from fewer samples does.
_STEPS_FOR_FULL_EFFORT, _LEAST_EFFORT = 100, 1 / 8


def _edge_length(cells: Tensor) -> Tensor:
    return (cells[:, 1:] != cells[:, :-1]).sum() + (cells[:, :, 1:] != cells[:, :, :-1]).sum()


def _sums(cells: Tensor) -> Tensor:
    """Roughness, as the edge length that smoothing takes away, and area. Gross defects add little roughness."""
    smooth = window_blur(cells.float(), 1.2) > 0.5
    return torch.stack([_edge_length(cells) - _edge_length(smooth), cells.sum()]).cpu()


def _sampled(
    denoiser: Denoiser, designs: Canvas, streams: Streams, evaluations: int, trim: Trim, keep: Keeper
) -> Tensor:
    size = max(_PIXELS_KEPT_AT_ONCE // math.prod(designs.shape), 1)
    parts = {str(start): slice(start, start + size) for start in range(0, len(streams), size)}
    return torch.cat(
        [
            keep(name, partial(sample_cells, denoiser, designs[part], streams[part], evaluations, trim))
            for name, part in parts.items()
        ]
    ).to(designs.field.device)


def fit_trim(
    denoiser: Denoiser,
    source: StoredCells,
    evaluations: int,
    seed: int,
    steps: int = _STEPS_FOR_FULL_EFFORT,
    keep: Keeper = FORGETFUL,
) -> Trim:
    """Each sample is drawn under its real cell's own distortion, so that most of their scatter cancels."""
    cell_pixels, stored = source.cells[0].numel(), len(source.cells)
    effort = min(max(steps / _STEPS_FOR_FULL_EFFORT, _LEAST_EFFORT), 1)

    def trial(softness: float, start: Trim, pixels: int) -> tuple[Trim, float]:
        """A better trim of this softness, and the excess of roughness in parts of the real edge length."""
        count = math.ceil(effort * min(max(pixels // cell_pixels, 16), 8 * stored))
        numbers = torch.arange(count, device=source.cells.device)
        streams = Streams.named([f"trim {seed}"], numbers.device).at(numbers)
        batch = source.batch(numbers * stored // count, streams)
        trim = Trim(round(1 / softness, 3), start.offset, boldness=start.boldness)
        sampled = _sampled(denoiser, batch.designs, streams, evaluations, trim, keep.within(f"{len(tried)}-{pixels}"))
        sampled, real, sketches = (batch.trusted(each) for each in (sampled, batch.cells, batch.designs.cells()))
        made, wanted = (Specks.of(each.cpu().numpy(), sketches.cpu().numpy()).counts() for each in (sampled, real))
        trim = replace(trim, kept_specks=tuple(np.minimum((wanted + 0.5) / (made + 0.5), 1).round(3).tolist()))
        sampled = thin_specks(sampled, sketches, streams, trim)
        if pixels > _PIXELS_FOR_ROUGHNESS and batch.designs.periodic:
            fields = batch.trusted(batch.designs.window(batch.designs.field))
            trim = replace(trim, boldness=next_boldness(trim.boldness, sampled, real, fields, min(count, stored)))
        excess = _sums(sampled) - _sums(real)
        roughness, area = (excess / _edge_length(real).cpu().clamp_min(1)).tolist()
        # Counted along rows and columns, an edge is on average 4 / pi times its true length.
        offset = min(max(trim.offset - area * 4 / torch.pi, -_MOST_OFFSET), _MOST_OFFSET)
        return replace(trim, offset=round(offset, 4)), roughness

    # Roughness rises smoothly with softness, the reciprocal of sharpness, so secant steps find it.
    trim, tried = UNTRIMMED, list[tuple[float, float]]()
    for _ in range(4):
        softness = _next_softness(tried)
        trim, roughness = trial(softness, trim, _PIXELS_FOR_ROUGHNESS)
        tried.append((softness, roughness))
    trim, _ = trial(_next_softness(tried), trim, _PIXELS_FOR_AREA)
    if trim.boldness == UNTRIMMED.boldness:
        return trim
    # Defects take area with them, and the step in boldness was only an estimate.
    return trial(_next_softness(tried), trim, _PIXELS_FOR_DEFECTS)[0]


def _next_softness(tried: list[tuple[float, float]]) -> float:
    if len(tried) < len(_FIRST_SOFTNESSES):
        return _FIRST_SOFTNESSES[len(tried)]
    best, *others = sorted(tried, key=lambda point: abs(point[1]))
    # A point on the other side of the root keeps the step between them.
    second = min(others, key=lambda point: (point[1] * best[1] > 0, abs(point[1])))
    rise, run = second[1] - best[1], second[0] - best[0]
    if rise * run <= 0:
        return best[0]
    return min(max(best[0] - best[1] * run / rise, _SOFTNESS_RANGE[0]), _SOFTNESS_RANGE[1])
