"""Dense symmetric matrices, and their partial Cholesky factorization.

Only a front's upper triangle has meaning. Kernels work in whole tiles and blocks, so they also write to the
padding and below the diagonal.
"""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from gust_train.native.compiling import kernel
from gust_train.native.vectors import LANES, add_pair, load, pointer_to, splat, store

CACHE_LINE = 8  # doubles
TILE_ROWS = 4
# Pivots applied in one pass: whole tiles, and few enough that their rows stay in cache.
PANEL = 48
# Added to every pivot, for entries near 1. Loose parts and hinges leave pivots of pure rounding error,
# and no threshold tells those from the tip of a long strut. A spring as weak as the rounding itself needs no
# such choice, and picks the smallest of the free motions, which is the one that magnifies rounding least.
SPRING = 2 * sys.float_info.epsilon


class Front(NamedTuple):
    data: Any  # a pointer to the first row
    size: int  # unknowns, two to a node
    stride: int  # from one row to the next


@kernel
def _stride_for(size: int) -> int:
    """An odd number of cache lines, so that the rows of a tile do not evict each other."""
    return CACHE_LINE * ((size + CACHE_LINE - 1) // CACHE_LINE | 1)


@kernel
def capacity_for(size: int) -> int:
    return (size + TILE_ROWS) * _stride_for(size) + CACHE_LINE


@kernel
def cleared_front(buffer: np.ndarray, size: int) -> Front:
    """A front of zeros inside `buffer`, which needs `capacity_for(size)` numbers."""
    data = pointer_to(buffer, -np.intp(buffer.ctypes.data) // buffer.itemsize % CACHE_LINE)
    stride = _stride_for(size)
    for row in range((size + TILE_ROWS - 1) & -TILE_ROWS):
        for column in range(row & -LANES, size, LANES):
            store(data, row * stride + column, splat(0.0))
    return Front(data, size, stride)


@kernel
def add_block(target: Front, row: int, column: int, source: Front, source_row: int, source_column: int) -> None:
    """Add the 2 × 2 coupling of two nodes. Rows and columns count nodes."""
    at, of = 2 * (row * target.stride + column), 2 * (source_row * source.stride + source_column)
    add_pair(target.data, at, source.data, of)
    add_pair(target.data, at + target.stride, source.data, of + source.stride)


@kernel
def add_remainder(parent: Front, child: Front, first: int, places: Any) -> None:
    """Add the nodes of `child` from `first` on to `parent`, where node `i` is node `places[i]`, ascending."""
    for i in range(first, child.size // 2):
        row = places[i]
        for j in range(i, child.size // 2):
            add_block(parent, row, places[j], child, i, j)


@kernel
def eliminate(front: Front, pivots: int) -> None:
    """Eliminate the first `pivots` unknowns in place, leaving the Schur complement on the others."""
    for first in range(0, pivots, PANEL):
        last = min(first + PANEL, pivots)
        for row in range(first, front.size, TILE_ROWS):
            if row > first:
                _update_rows(front, row, first, min(row, last))
            for pivot in range(row, min(row + TILE_ROWS, last), 2):
                _factor_node(front, pivot)
                if pivot == row:
                    _update_next_node(front, pivot)


@kernel
def _inverse_root(pivot: float) -> float:
    """Zero where rounding outweighs the spring. That holds the unknown still, which a free motion allows."""
    return 1 / math.sqrt(pivot + SPRING) if pivot > -SPRING / 2 else 0.0


@kernel
def _factor_node(front: Front, row: int) -> None:
    """Turn a node's two rows into rows of the Cholesky factor."""
    data, size, stride = front
    at = row * stride
    scale0 = _inverse_root(data[at + row])
    coupling = data[at + row + 1] * scale0
    scale1 = _inverse_root(data[at + stride + row + 1] - coupling * coupling)
    for index in range(at + (row & -LANES), at + size, LANES):
        upper = load(data, index) * scale0
        lower = load(data, index + stride) - coupling * upper
        store(data, index, upper)
        store(data, index + stride, lower * scale1)


@kernel
def _update_next_node(front: Front, row: int) -> None:
    """Apply a node's two factor rows to the two rows below them."""
    data, size, stride = front
    at = row * stride
    for below in range(2, TILE_ROWS):
        weight0, weight1 = splat(data[at + row + below]), splat(data[at + stride + row + below])
        for index in range(at + (row & -LANES), at + size, LANES):
            total = load(data, index + below * stride) - weight0 * load(data, index)
            store(data, index + below * stride, total - weight1 * load(data, index + stride))


@kernel
def _update_rows(front: Front, row: int, first: int, last: int) -> None:
    """Apply factor rows `first` to `last` to the four rows from `row`. Nearly all the arithmetic is here."""
    data, size, stride = front
    column = row & -LANES
    while column + LANES < size:
        at = row * stride + column
        left, right = _load_tile(data, at, stride), _load_tile(data, at + LANES, stride)
        for pivot in range(first, last):
            of = pivot * stride
            left = _update_tile(left, data, of + row, of + column)
            right = _update_tile(right, data, of + row, of + column + LANES)
        _store_tile(data, at, stride, left)
        _store_tile(data, at + LANES, stride, right)
        column += 2 * LANES
    if column < size:
        at = row * stride + column
        tile = _load_tile(data, at, stride)
        for pivot in range(first, last):
            tile = _update_tile(tile, data, pivot * stride + row, pivot * stride + column)
        _store_tile(data, at, stride, tile)


@kernel
def _load_tile(data: Any, at: int, stride: int) -> Any:
    return load(data, at), load(data, at + stride), load(data, at + 2 * stride), load(data, at + 3 * stride)


@kernel
def _update_tile(tile: Any, data: Any, weights_at: int, vector_at: int) -> Any:
    vector = load(data, vector_at)
    return (
        tile[0] - data[weights_at] * vector,
        tile[1] - data[weights_at + 1] * vector,
        tile[2] - data[weights_at + 2] * vector,
        tile[3] - data[weights_at + 3] * vector,
    )


@kernel
def _store_tile(data: Any, at: int, stride: int, tile: Any) -> None:
    store(data, at, tile[0])
    store(data, at + stride, tile[1])
    store(data, at + 2 * stride, tile[2])
    store(data, at + 3 * stride, tile[3])
