"""Drawing a large layout window by window, without seams.

Noise belongs to a place on the layout, so overlapping windows draw nearly the same shapes. Their distance fields
are blended, which turns what difference remains into a gradual movement of the edge.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from torch import Tensor

from gust_train.randomness import Streams

_STEP, _OVERLAP, _RAMP = 256, 64, 16
WINDOW = _STEP + _OVERLAP
_SQUARE = 32


@dataclass(frozen=True)
class PlacedStreams(Streams):
    """Streams whose draws of `(H, W)` are a window on an endless field. Its corner is a multiple of `_SQUARE`."""

    top: int
    left: int

    def __getitem__(self, chosen: Tensor | slice) -> "PlacedStreams":
        return replace(self, keys=self.keys[chosen])

    def uniform(self, label: str, *shape: int) -> Tensor:
        if len(shape) != 2:
            return super().uniform(label, *shape)
        height, width = shape

        def square(row: int, column: int) -> Tensor:
            return self.fork(self.top + row, self.left + column).uniform(label, _SQUARE, _SQUARE)

        rows = [
            torch.cat([square(row, column) for column in range(0, width, _SQUARE)], dim=2)
            for row in range(0, height, _SQUARE)
        ]
        return torch.cat(rows, dim=1)[:, :height, :width]


def _spans(size: int) -> list[tuple[range, np.ndarray]]:
    """Along one axis, each window and its weights. They sum to 1, and are 0 near a window's inner borders."""
    starts, spans = range(0, max(size - _OVERLAP, 1), _STEP), []
    for start in starts:
        places = np.arange(min(WINDOW, size - start), dtype=np.float32) + 0.5
        rising, falling = (((places - at - _OVERLAP / 2) / _RAMP + 0.5).clip(0, 1) for at in (0, _STEP))
        weights = (rising if start else np.ones_like(places)) - falling * (start != starts[-1])
        spans.append((range(start, start + len(places)), weights))
    return spans


def blended(field_of: Callable[[range, range], np.ndarray], count: int, shape: tuple[int, int]) -> np.ndarray:
    """`(count, *shape)` float32, from `field_of` the rows and columns of each window."""
    field = np.zeros((count, *shape), np.float32)
    for (rows, down), (columns, across) in product(*map(_spans, shape)):
        field[:, rows.start : rows.stop, columns.start : columns.stop] += (
            down[:, None] * across * field_of(rows, columns)
        )
    return field
