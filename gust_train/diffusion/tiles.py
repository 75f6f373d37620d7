"""Tiles of free layouts as training data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gust_train.diffusion.layouts import CONTEXT, CoarseLayout, narrowed
from gust_train.diffusion.reshaping import Reshaping
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.layouts import centres, edge_error
from gust_train.models.card import MOST_FACTOR, LayoutFit
from gust_train.synthesis.canvas import MARGIN, Canvas

CROP = 64
# Beside a cut, a tile does not show all that shaped it. Tiles overlap, so a neighbour shows that strip.
_RIM, _RIM_SHARE = 12, 1 / 16
_MOST_CROPS, _CROPS_PER_AREA, _EMPTY_WEIGHT = 4096, 4, 0.2
_MOST_PIXELS = 1 << 25


def layout_fit(cells: CellSet) -> LayoutFit:
    """The prior knows errors of about a pixel, so the network's pixels are about as large as the errors."""
    error = edge_error(cells.nominal[cells.design], cells.fabricated)
    factor = 2 * int(min(error, MOST_FACTOR, max(min(cells.shape) / CROP, 1)) // 2) + 1
    return LayoutFit(factor=factor, ends=cells.ends is not None and bool(cells.ends.any()))


def crop_side(cells: CellSet, factor: int, stride: int) -> int:
    return min(CROP, min(cells.shape) // factor) // stride * stride


@dataclass(frozen=True)
class Tile:
    """In coarse pixels."""

    design: Canvas
    cells: Tensor
    """`(cells, H, W)`, true in solid."""
    rows: slice
    columns: slice
    """The part that is far enough from cuts to learn from."""


def bounded(cells: CellSet, factor: int, seed: int) -> CellSet:
    """Random tiles, so many that preparing them takes no longer for a huge set than for a large one."""
    most = max(_MOST_PIXELS // math.prod(side // factor + 2 * CONTEXT for side in cells.shape), 1)
    if len(cells.nominal) <= most:
        return cells
    return cells.select(np.sort(np.random.default_rng(seed).permutation(len(cells.nominal))[:most]))


def coarse_tiles(cells: CellSet, factor: int) -> Iterator[Tile]:
    ends = np.zeros((len(cells.nominal), 4), bool) if cells.ends is None else cells.ends
    for index, (pixels, own) in enumerate(zip(cells.nominal, ends, strict=True)):
        made = torch.from_numpy(centres(cells.cells_of(index), factor) > 0)
        height, width = made.shape[1:]
        top, bottom, left, right = (min(_RIM, int(_RIM_SHARE * min(height, width))) * ~own).tolist()
        design = CoarseLayout(pixels, factor, own.tolist()).canvas(range(height), range(width), torch.device("cpu"))
        yield Tile(design, made, slice(top, height - bottom), slice(left, width - right))


def crops(cells: CellSet, factor: int, side: int, reshaping: Reshaping | None, seed: int) -> tuple[Canvas, Tensor]:
    """Sketches and cells of random squares, which are what the network is trained on."""
    cells, generator = bounded(cells, factor, seed), np.random.default_rng(seed)
    per_cell = min(_CROPS_PER_AREA * np.prod(cells.shape) / (factor * side) ** 2, _MOST_CROPS / len(cells.fabricated))
    fields, squares = list[Tensor](), list[Tensor]()
    for tile in coarse_tiles(cells, factor):
        field = narrowed(tile.design if reshaping is None else reshaping.applied(tile.design)).field[0]
        for cell in tile.cells:
            for _ in range(int(per_cell + generator.random())):
                top, left = (
                    _place(span, size, side, generator)
                    for span, size in zip((tile.rows, tile.columns), cell.shape, strict=True)
                )
                own = field[top : top + side + 2 * MARGIN, left : left + side + 2 * MARGIN]
                # Chosen by the layout alone, so that what is learned of empty stretches stays true.
                if own.min() < 0 < own.max() or generator.random() < _EMPTY_WEIGHT or not fields:
                    fields.append(own.clone())
                    squares.append(cell[top : top + side, left : left + side])
    return Canvas(torch.stack(fields), periodic=False), torch.stack(squares)


def _place(span: slice, size: int, side: int, generator: np.random.Generator) -> int:
    """Draws beyond the span land on its ends, so that its borders are seen nearly as often as its middle."""
    if span.stop - span.start < side:
        return int(generator.integers(size - side + 1))
    return int(np.clip(generator.integers(span.start - side // 2, span.stop - side // 2), span.start, span.stop - side))
