"""Points on the outline of a cell, and where their counterparts lie on a design's."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from gust_train.native.compiling import entry_point, kernel

SECTORS = 8
# A point may pair with one that faces up to 50 degrees away, but never with the far side of its strut.
_LEAST_ALIGNMENT = math.cos(math.radians(50))


class Outline(NamedTuple):
    points: np.ndarray  # (points, 5), as `trace` gives them
    nearest: np.ndarray  # (SECTORS, H + 2 * margin, W + 2 * margin): the nearest point facing that way, or -1
    margin: int  # added to the row and column of every point


def design_outline(design: np.ndarray) -> Outline:
    """The outline of an (H, W) design and of its neighbours' rims."""
    margin = max(design.shape) // 4 + 1
    padded = np.pad(design, margin, mode="wrap")
    points = trace(padded, 1)
    nearest = np.full((SECTORS, *padded.shape), -1, np.int32)
    for sector, table in enumerate(nearest):
        angle = 2 * math.pi * sector / SECTORS
        (facing,) = np.nonzero(points[:, 2:4] @ [math.sin(angle), math.cos(angle)] > _LEAST_ALIGNMENT)
        if len(facing):
            table[tuple(points[facing, :2].astype(int).T)] = facing
            table[:] = table[
                tuple(ndimage.distance_transform_edt(table < 0, return_distances=False, return_indices=True))
            ]
    return Outline(points, nearest, margin)


@kernel
def _outward(cell: np.ndarray, row: int, column: int, down: int, right: int) -> tuple[int, int]:
    """A vector away from the solid in the 4 × 5 pixels around a pixel's lower or right side."""
    height, width = cell.shape
    moment_down = moment_right = 0
    for i in range(down - 2, 3):
        line = np.uintp(min(max(row + i, 0), height - 1))
        for j in range(right - 2, 3):
            solid = int(cell[line, np.uintp(min(max(column + j, 0), width - 1))])
            moment_down += solid * (2 * i - down)
            moment_right += solid * (2 * j - right)
    # Each moment is weighted by the patch's other side, since the patch is not square.
    return -moment_down * (4 + down), -moment_right * (4 + right)


@entry_point
def trace(cell: np.ndarray, step: int) -> np.ndarray:
    """Midpoints between unlike pixels, along every `step`th row and column of an (H, W) cell.

    Each of (points, 5) is a row and a column, the outward unit normal (down, right), and the normal's sector.
    Pixel centres are at whole numbers, and the window's own border is no outline.
    """
    height, width = cell.shape
    points = np.empty((2 * cell.size, 5))
    count = 0
    for down in range(2):
        right = 1 - down
        for row in range(0, height - down, step if right else 1):
            for column in range(0, width - right, step if down else 1):
                if cell[row, column] == cell[row + down, column + right]:
                    continue
                normal_down, normal_right = _outward(cell, row, column, down, right)
                length = math.sqrt(normal_down**2 + normal_right**2)
                if length:
                    points[count, 0], points[count, 1] = row + down / 2, column + right / 2
                    points[count, 2], points[count, 3] = normal_down / length, normal_right / length
                    points[count, 4] = round(math.atan2(normal_down, normal_right) * SECTORS / (2 * math.pi)) % SECTORS
                    count += 1
    return points[:count]
