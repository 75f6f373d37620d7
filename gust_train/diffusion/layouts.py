"""How a network sees a free layout: in pixels about as large as the process's errors, with true surroundings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gust_train.geometry.distance import signed_distance
from gust_train.geometry.layouts import coarse_field
from gust_train.synthesis.canvas import MARGIN, Canvas
from gust_train.synthesis.fields import redistanced, window_blur

CONTEXT = 48
"""Coarse pixels around a window, enough for the widest blur of a reshaping."""
DEEPEST = 3
"""Depths are cut off at this many pixels, so that no window outvotes its neighbour."""
_STRIP = 64


@dataclass(frozen=True)
class CoarseLayout:
    pixels: np.ndarray
    factor: int
    ends: Sequence[bool]

    @property
    def shape(self) -> tuple[int, int]:
        """In coarse pixels, the last of which may reach beyond the layout."""
        height, width = self.pixels.shape
        return -(-height // self.factor), -(-width // self.factor)

    def canvas(self, rows: range, columns: range, device: torch.device) -> Canvas:
        """These coarse pixels, in a margin of `CONTEXT`."""
        spans = (range(each.start - CONTEXT, each.stop + CONTEXT) for each in (rows, columns))
        field = coarse_field(self.pixels, self.factor, self.ends, *spans)
        return Canvas(torch.from_numpy(field)[None].to(device), CONTEXT, periodic=False)

    def enlarged(self, field: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """A coarse field on the layout's own pixels, a strip of rows at a time."""
        import cv2  # Sampling unit cells starts faster without it.

        (height, width), factor = self.pixels.shape, self.factor
        for start in range(0, len(field), _STRIP):
            first = max(start - 1, 0)
            fine = cv2.resize(field[first : start + _STRIP + 1], None, fx=factor, fy=factor)
            rows = slice(factor * start, min(factor * (start + _STRIP), height))
            yield rows, fine[rows.start - factor * first : rows.stop - factor * first, :width]


def narrowed(canvas: Canvas) -> Canvas:
    """With only the margin that a network reads."""
    cut = canvas.margin - MARGIN
    return Canvas(canvas.field[:, cut:-cut, cut:-cut], periodic=False)


def depths(cells: Tensor, sketches: Tensor, factor: int) -> np.ndarray:
    """Distance fields of coarse cells `(cells, H, W)`, given those of their sketches.

    A cell places its edge only to the nearest coarse pixel. So the sketch's edge, which is finer, is moved by as much
    as the cell differs from it nearby.
    """

    def depth(solid: Tensor) -> Tensor:
        return torch.from_numpy(signed_distance(solid.cpu().numpy(), periodic=False)).clamp(-DEEPEST, DEEPEST)

    if factor == 1:
        return depth(cells).numpy()
    fine = redistanced(sketches, DEEPEST).cpu().clamp(-DEEPEST, DEEPEST)
    moved = fine + window_blur(depth(cells) - depth(sketches > 0), 1.2)
    return torch.where(cells.cpu(), moved.clamp_min(0.05), moved.clamp_max(-0.05)).numpy()
