"""Nested dissection of a periodic cell, with cuts that go where there is little solid.

A box is the pixels `(top, bottom, left, right)`, ends excluded. Node `(row, column)` is the top left corner
of that pixel; the cell is periodic, so it has as many nodes as pixels.
"""

from typing import Any, NamedTuple

import numpy as np

from gust_train.native.compiling import kernel

Box = tuple[int, int, int, int]

UP_LEFT, UP_RIGHT, DOWN_LEFT, DOWN_RIGHT = 1, 2, 4, 8
UP, DOWN = UP_LEFT | UP_RIGHT, DOWN_LEFT | DOWN_RIGHT
LEFT, RIGHT = UP_LEFT | DOWN_LEFT, UP_RIGHT | DOWN_RIGHT


class Survey(NamedTuple):
    """Tables that answer questions about any box in constant time."""

    around: np.ndarray  # (H, W): which of a node's four pixels are solid, as bits
    solid: np.ndarray  # (H + 1, W + 1): solid pixels above and left of a node
    row_joints: np.ndarray  # (H + 1, W + 1): nodes to the left in this row with solid both up and down
    column_joints: np.ndarray  # (H + 1, W + 1): nodes above in this column with solid both left and right


@kernel
def survey_cell(cell: np.ndarray, survey: Survey) -> None:
    around, solid, row_joints, column_joints = survey
    height, width = cell.shape
    for row in range(height):
        bits = UP_RIGHT * cell[row - 1, width - 1] + DOWN_RIGHT * cell[row, width - 1]
        pixels = joints = 0
        for column in range(width):
            bits = (bits & RIGHT) >> 1 | UP_RIGHT * cell[row - 1, column] | DOWN_RIGHT * cell[row, column]
            around[row, column] = bits
            pixels += cell[row, column]
            joints += (bits & UP != 0) & (bits & DOWN != 0)
            solid[row + 1, column + 1] = solid[row, column + 1] + pixels
            row_joints[row, column + 1] = joints
            column_joints[row + 1, column] = column_joints[row, column] + ((bits & LEFT != 0) & (bits & RIGHT != 0))


@kernel
def solid_in(solid: np.ndarray, box: Box) -> int:
    top, bottom, left, right = box
    return solid[bottom, right] - solid[top, right] - solid[bottom, left] + solid[top, left]


@kernel
def touches(around: np.ndarray, row: int, column: int, box: Box) -> bool:
    """Whether a node is a corner of a solid pixel in the box."""
    top, bottom, left, right = box
    above = (row if row else around.shape[0]) - 1
    before = (column if column else around.shape[1]) - 1
    rows = UP * ((top <= above) & (above < bottom)) | DOWN * ((top <= row) & (row < bottom))
    columns = LEFT * ((left <= before) & (before < right)) | RIGHT * ((left <= column) & (column < right))
    return around[row, column] & rows & columns != 0


@kernel
def trim(solid: np.ndarray, box: Box) -> Box:
    """The smallest box around the solid in `box`, which must hold some."""
    top, bottom, left, right = box
    while solid_in(solid, (top, top + 1, left, right)) == 0:
        top += 1
    while solid_in(solid, (bottom - 1, bottom, left, right)) == 0:
        bottom -= 1
    while solid_in(solid, (top, bottom, left, left + 1)) == 0:
        left += 1
    while solid_in(solid, (top, bottom, right - 1, right)) == 0:
        right -= 1
    return top, bottom, left, right


@kernel
def bisect(survey: Survey, box: Box) -> tuple[Box, Box]:
    """Cut a trimmed box of several pixels in two, through few joints and near its middle."""
    top, bottom, left, right = box
    row_cost, row = _best_cut(survey.row_joints, top, bottom, left, right)
    column_cost, column = _best_cut(survey.column_joints.T, left, right, top, bottom)
    if row_cost < column_cost:
        return (top, row, left, right), (row, bottom, left, right)
    return (top, bottom, left, column), (top, bottom, column, right)


@kernel
def _best_cut(joints: Any, low: int, high: int, start: int, stop: int) -> tuple[float, int]:
    length = high - low
    margin = (length + 3) // 4
    best_cost, best_line = np.inf, low
    for line in range(low + margin, high - margin + 1):
        cost = (joints[line, stop] - joints[line, start] + 1) * length**2 / ((line - low) * (high - line))
        if cost < best_cost:
            best_cost, best_line = cost, line
    return best_cost, best_line
