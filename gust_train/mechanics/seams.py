"""Redrawing a window so that it spans exactly one period of its design.

A warp that differs between opposite edges leaves a jump at the seam. Pixels move by a ramp that cancels it.
"""

import math

import numpy as np

from gust_train.mechanics.warp import Warps, between_knots
from gust_train.native.compiling import entry_point, kernel


def close_seams(cells: np.ndarray, warps: Warps, field: np.ndarray) -> np.ndarray:
    """(n, H, W) contiguous uint8 cells without their warps' jumps. `field` is the design's signed distance."""
    closed = np.empty_like(cells)
    _redraw(cells, warps, field, closed)
    return closed


@kernel
def _move_at(moves: np.ndarray, row: float, column: float, height: int, width: int) -> tuple[float, float]:
    top, below = between_knots(row, height)
    left, beside = between_knots(column, width)
    down = right = 0.0
    for i in range(2):
        for j in range(2):
            weight = (below if i else 1 - below) * (beside if j else 1 - beside)
            down += weight * moves[top + i, left + j, 0]
            right += weight * moves[top + i, left + j, 1]
    return down, right


@kernel
def _depth_at(field: np.ndarray, moves: np.ndarray, row: int, column: int) -> float:
    """The design's signed distance at the place that the warp gives a pixel."""
    height, width = field.shape
    down, right = _move_at(moves, float(row), float(column), height, width)
    return field[round(row + down) % height, round(column + right) % width]


@kernel
def _beyond(cell: np.ndarray, field: np.ndarray, moves: np.ndarray, growth: float, row: int, column: int) -> bool:
    """A pixel outside the window: the warped design, grown or shrunk just enough to agree with the border.

    So a break or a thin place that reaches the border goes on past it.
    """
    inner_row, inner_column = min(max(row, 0), cell.shape[0] - 1), min(max(column, 0), cell.shape[1] - 1)
    border = _depth_at(field, moves, inner_row, inner_column)
    growth = max(growth, 0.25 - border) if cell[inner_row, inner_column] else min(growth, -0.25 - border)
    return _depth_at(field, moves, row, column) + growth > 0


@kernel
def _jumps(moves: np.ndarray, across: np.ndarray, along: np.ndarray) -> None:
    """Fill (2, H) with each row's jump from left to right, and (2, W) with each column's from top to bottom."""
    height, width = across.shape[1], along.shape[1]
    for axis in range(2):
        for row in range(height):
            ends = (
                _move_at(moves, float(row), -0.5, height, width),
                _move_at(moves, float(row), width - 0.5, height, width),
            )
            across[axis, row] = ends[1][axis] - ends[0][axis]
        # The two ramps overlap, and must not both cancel the twist of the corners.
        twist = across[axis, -1] - across[axis, 0]
        for column in range(width):
            ends = (
                _move_at(moves, -0.5, float(column), height, width),
                _move_at(moves, height - 0.5, float(column), height, width),
            )
            along[axis, column] = ends[1][axis] - ends[0][axis] - twist * (column + 0.5) / width


@entry_point
def _redraw(cells: np.ndarray, warps: Warps, field: np.ndarray, out: np.ndarray) -> None:
    height, width = field.shape
    across, along = np.empty((2, height)), np.empty((2, width))
    offsets = np.empty((2, width), np.int32)
    for index in range(len(cells)):
        cell, moves = cells[index], warps.moves[index]
        _jumps(moves, across, along)
        for row in range(height):
            for axis in range(2):
                # Centred by whole pixels, so that as little as possible comes from outside the window.
                centre = round((across[axis, height // 2] + along[axis, width // 2]) / 2)
                slope, share = across[axis, row] / width, (row + 0.5) / height
                for column in range(width):
                    ramp = slope * (column + 0.5) + share * along[axis, column]
                    offsets[axis, column] = math.floor(centre - ramp + 0.5)
            for column in range(width):
                i, j = row + offsets[0, column], column + offsets[1, column]
                if 0 <= i < height and 0 <= j < width:
                    out[index, row, column] = cell[i, j]
                else:
                    out[index, row, column] = _beyond(cell, field, moves, warps.growth[index], i, j)
