"""How the solid of a cell hangs together when the cell is repeated as a lattice."""

from dataclasses import dataclass

import numpy as np

from gust_train.native.compiling import entry_point, kernel


@dataclass(frozen=True)
class Connectivity:
    """One entry per cell. Pixels join through edges, not corners, and across the periodic border.

    A piece winds when a path inside it leads from a pixel to the same pixel of another copy of the cell.
    """

    spans: np.ndarray
    """(n, 2) bool: some piece winds with a net advance in direction 1 (right), direction 2 (up)."""
    connected: np.ndarray
    """(n,) bool: one piece winds in two independent directions, so the lattice holds together."""
    loose_pixels: np.ndarray
    """(n,) int: solid pixels in pieces that do not wind."""
    pieces: np.ndarray
    """(n,) int: solid pieces on the torus."""


def connectivity(cells: np.ndarray) -> Connectivity:
    """The connectivity of each of the periodic cells (n, H, W), where 1 is solid."""
    return Connectivity(*_connectivity(np.ascontiguousarray(np.asarray(cells) != 0)))


@entry_point
def _connectivity(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    count, height, width = stack.shape
    spans = np.zeros((count, 2), np.bool_)
    connected = np.zeros(count, np.bool_)
    loose_pixels = np.zeros(count, np.int64)
    pieces = np.zeros(count, np.int64)
    copy_of = np.empty((height, width, 2), np.int32)
    queue = np.empty((height * width, 2), np.int32)
    for index in range(count):
        solid = stack[index]
        unvisited = solid.copy()
        for row in range(height):
            for column in range(width):
                if unvisited[row, column]:
                    size, right, up, both = _flood(solid, unvisited, row, column, copy_of, queue)
                    pieces[index] += 1
                    spans[index, 0] |= right
                    spans[index, 1] |= up
                    connected[index] |= both
                    if not (right or up):
                        loose_pixels[index] += size
    return spans, connected, loose_pixels, pieces


@kernel
def _flood(
    solid: np.ndarray, unvisited: np.ndarray, row: int, column: int, copy_of: np.ndarray, queue: np.ndarray
) -> tuple[int, bool, bool, bool]:
    """Visit one piece: its size, and whether it winds right, up, and in two independent directions.

    `copy_of` notes in which copy of the cell each pixel was reached. Meeting it in another is a winding.
    """
    height, width = solid.shape
    unvisited[row, column] = False
    copy_of[row, column] = 0
    queue[0, 0], queue[0, 1] = row, column
    visited, size = 0, 1
    right = up = both = False
    last_x = last_y = 0
    while visited < size:
        row, column = queue[visited, 0], queue[visited, 1]
        visited += 1
        copy_x, copy_y = copy_of[row, column, 0], copy_of[row, column, 1]
        for side in range(4):
            r = row + (side == 0) - (side == 1)
            c = column + (side == 2) - (side == 3)
            wraps_y, wraps_x = (r == height) - (r < 0), (c == width) - (c < 0)
            r, c = r - wraps_y * height, c - wraps_x * width
            x, y = copy_x + wraps_x, copy_y + wraps_y
            if unvisited[r, c]:
                unvisited[r, c] = False
                copy_of[r, c, 0], copy_of[r, c, 1] = x, y
                queue[size, 0], queue[size, 1] = r, c
                size += 1
            elif solid[r, c]:
                x, y = x - copy_of[r, c, 0], y - copy_of[r, c, 1]
                if x != 0 or y != 0:
                    right |= x != 0
                    up |= y != 0
                    both |= x * last_y != y * last_x
                    last_x, last_y = x, y
    return size, right, up, both
