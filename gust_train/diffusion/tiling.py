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

from gust_train.geometry.distance import signed_distance
from gust_train.randomness import Streams

_STEP, _OVERLAP, _RAMP = 256, 64, 16
WINDOW = _STEP + _OVERLAP
_SQUARE = 32
# Deeper than this, in pixels, one window must not outvote the other.
_DEEPEST = 3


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


def _spans(size: int) -> list[tuple[slice, np.ndarray]]:
    """Along one axis, each window and its weights. They sum to 1, and are 0 near a window's inner borders."""
    starts, spans = range(0, max(size - _OVERLAP, 1), _STEP), []
    for start in starts:
        places = np.arange(min(WINDOW, size - start), dtype=np.float32) + 0.5
        rising, falling = (((places - at - _OVERLAP / 2) / _RAMP + 0.5).clip(0, 1) for at in (0, _STEP))
        weights = (rising if start else np.ones_like(places)) - falling * (start != starts[-1])
        spans.append((slice(start, start + len(places)), weights))
    return spans


def draw_in_windows(
    draw: Callable[[np.ndarray, Streams], np.ndarray], layouts: np.ndarray, streams: Streams
) -> np.ndarray:
    """One uint8 cell for each stream. `draw` makes those of one window on all the `layouts`."""
    field = np.zeros((len(streams), *layouts.shape[1:]), np.float32)
    for (rows, down), (columns, across) in product(*map(_spans, layouts.shape[1:])):
        cells = draw(layouts[:, rows, columns], PlacedStreams(streams.keys, rows.start, columns.start))
        depth = signed_distance(cells, periodic=False).clip(-_DEEPEST, _DEEPEST)
        field[:, rows, columns] += down[:, None] * across * depth
    return (field > 0).view(np.uint8)
