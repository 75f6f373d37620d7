"""The effective stiffness of periodic cells."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gust_train.cores import available_cores
from gust_train.errors import InputError
from gust_train.mechanics.condensation import condense
from gust_train.mechanics.element import element_matrix
from gust_train.mechanics.material import DEFAULT_MATERIAL, Material

MAX_SIDE = 4096
MAX_PIXELS = 2048 * 2048
# About a tenth of a second's work, so that threads end together and an interrupt is heard.
PIXELS_PER_BATCH = 2**18
# A thread needs up to 0.6 kB a pixel, so large cells get fewer threads.
PIXELS_IN_FLIGHT = MAX_PIXELS


def stiffness(cells: np.ndarray, material: Material = DEFAULT_MATERIAL, *, threads: int | None = None) -> np.ndarray:
    """The (n, 3, 3) stiffness of (n, H, W) cells of 0 and 1, each repeated without end.

    Voigt order (11, 22, 12) with engineering shear, in the unit of `material.youngs`. Direction 1 points
    right and direction 2 up, toward row 0. Entries below `roundoff` are exactly zero.
    `threads` defaults to every core, and does not change the result.
    """
    cells = np.asarray(cells)
    check_shape(cells)
    count, height, width = cells.shape
    solid = material.stiffness()
    unit = solid[0, 0]
    element = element_matrix(solid / unit)
    floor = roundoff((height, width), material)
    threads = min(threads or available_cores(), PIXELS_IN_FLIGHT // (height * width))
    batch_size = max(1, min(PIXELS_PER_BATCH // (height * width), -(-count // threads)))
    result = np.empty((count, 3, 3))

    def solve_batch(start: int) -> None:
        batch = _binary(cells[start : start + batch_size], start)
        lost = condense(batch, element) * (unit / (height * width))
        matrices = batch.mean(axis=(1, 2))[:, None, None] * solid - lost
        result[start : start + batch_size] = without_roundoff(matrices, floor)

    with ThreadPoolExecutor(threads) as pool:
        for _ in pool.map(solve_batch, range(0, count, batch_size)):
            pass
    return result


def roundoff(shape: tuple[int, int], material: Material) -> float:
    """The stiffness that cannot be told from zero in a cell of this shape.

    Displacements grow with the cell's size, so rounding errors in energy grow with its square.
    In random noise, full of loose parts and hinges, they reach about a third of this.
    """
    return float(32 * np.finfo(float).eps * max(*shape, 8) ** 2 * material.stiffness()[0, 0])


def without_roundoff(matrices: np.ndarray, floor: float) -> np.ndarray:
    loaded = matrices.diagonal(axis1=1, axis2=2) > floor
    return np.where(loaded[:, :, None] & loaded[:, None, :] & (np.abs(matrices) > floor), matrices, 0.0)


def check_shape(cells: np.ndarray) -> None:
    if cells.ndim != 3 or 0 in cells.shape[1:]:
        raise InputError(
            f"The cells have shape {cells.shape}. Give a stack shaped (cells, rows, columns), at least one "
            "pixel each way; for a single cell, that is cell[None]."
        )
    _, height, width = cells.shape
    if max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise InputError(
            f"A cell of {height} × {width} pixels is too large to homogenize: the limits are "
            f"{MAX_SIDE:,} a side and {MAX_PIXELS:,} in all. Scale it down, or crop it to one period."
        )


def _binary(batch: np.ndarray, first_index: int) -> np.ndarray:
    solid = batch == 1
    stray = ~solid & (batch != 0)
    if stray.any():
        cell, row, column = np.unravel_index(stray.argmax(), stray.shape)
        raise InputError(
            f"Cell {first_index + cell} holds {batch.item(cell, row, column)!r} at row {row}, "
            f"column {column}, but a pixel must be 0 (void) or 1 (solid). "
            "Threshold the cells first, as in cells > cells.max() / 2."
        )
    return np.ascontiguousarray(solid).view(np.uint8)
