"""From numbers in a file to a stack of cells: which array, which axes, and which values are solid."""

import logging
from collections.abc import Mapping
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import Cells, CellSet
from gust_train.geometry.files.limits import check_cells

Shape = tuple[int, ...]

_SLAB_PIXELS = 2**22
_DENSITY_SLACK = 0.01  # Filters in topology optimization overshoot 0 and 1 a little.
_LARGEST_TENSOR = 6  # Stiffness matrices, 3 × 3 or 6 × 6, often lie beside the cells.

logger = logging.getLogger(__name__)


def choose_array(shapes: Mapping[str, Shape]) -> str:
    """The name of the one numeric array that can be the cells. A stack goes before a single grid."""
    if {"nominal", "fabricated"} <= shapes.keys():
        raise InputError(
            "It pairs 'nominal' and 'fabricated', which only an .npz file can. Save a cell set, or a folder for "
            "each design that holds nominal.mat and a file of its cells."
        )
    grids = {name: shape for name, shape in shapes.items() if len(shape) >= 2 and sorted(shape)[-2] > 1}
    large = {name: shape for name, shape in grids.items() if sorted(shape)[-2] > _LARGEST_TENSOR}
    stacks = {name: shape for name, shape in large.items() if len(shape) > 2}
    candidates = stacks or large or grids
    if not candidates:
        raise InputError("It holds no numeric grid or stack of grids. Save the cells as one plain array.")
    if len(candidates) > 1:
        listed = ", ".join(f"'{name}' {shape}" for name, shape in list(candidates.items())[:5])
        raise InputError(
            f"Several arrays could be the cells: {listed}. Save one alone, or save a cell set: "
            "an .npz file with 'nominal', 'fabricated' and 'design'."
        )
    return next(iter(candidates))


def cell_axes(shape: Shape, path: Path, *, cells_last: bool = False) -> Shape:
    """An array's axes as (cell, row, column), or (row, column), once its size is known to be allowed.

    The format's habit, ``cells_last``, decides, unless only the other end makes the cells square.
    """
    axes = tuple(range(len(shape)))
    if len(axes) == 4 and 1 in shape:
        channel = next(axis for axis in (3, 1, 2, 0) if shape[axis] == 1)
        axes = axes[:channel] + axes[channel + 1 :]
    if len(axes) not in (2, 3) or 0 in shape:
        raise InputError(f"Its array has shape {shape}. Save one grid, or a stack (count, height, width).")
    if len(axes) == 2:
        check_not_flattened(shape)
        check_cells(1, (shape[0], shape[1]))
        return axes
    rolled = (axes[2], axes[0], axes[1])
    usual, other = (rolled, axes) if cells_last else (axes, rolled)
    if shape[usual[1]] != shape[usual[2]] and shape[other[1]] == shape[other[2]]:
        usual = other
        count, side = shape[other[0]], shape[other[1]]
        logger.warning("%s: read its array of shape %s as %d cells of %d × %d", path, shape, count, side, side)
    check_cells(shape[usual[0]], (shape[usual[1]], shape[usual[2]]))
    return usual


def check_not_flattened(shape: Shape) -> None:
    """Refuse a grid that is far more likely a list of cells with one on each line."""
    short, long = sorted(shape)
    if short == 1 or (long > max(256, 4 * short) and isqrt(long) ** 2 == long):
        raise InputError(
            f"Its {shape[0]} × {shape[1]} values look like flattened cells, not like one grid. "
            "Reshape them to (count, height, width)."
        )


def solid_stack(array: Any, axes: Shape) -> Cells:
    """``(cells, H, W)`` from an array or HDF5 dataset, in slabs, so that floats are never all in memory."""
    if len(axes) == 2:
        return solid_pixels(np.asarray(array).transpose(axes))[None]
    count, height, width = (array.shape[axis] for axis in axes)
    order = (*axes, *(axis for axis in range(array.ndim) if axis not in axes))
    cells = np.empty((count, height, width), np.uint8)
    step = max(1, _SLAB_PIXELS // max(1, height * width))
    for start in range(0, count, step):
        part = cells[start : start + step]
        slab = array[(slice(None),) * axes[0] + (slice(start, start + step),)]
        part[:] = solid_pixels(slab).transpose(order).reshape(part.shape)
    return cells


def solid_pixels(values: np.ndarray) -> Cells:
    """1 where a density is at least a half, or where a mask of 0 and 255 is set."""
    if values.dtype.kind not in "biuf":
        raise InputError(f"It holds values of type {values.dtype}. Save the cells as numbers from 0 to 1.")
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    if np.isnan(high):
        raise InputError("It holds NaN. Replace each with 0 (void) or 1 (solid).")
    is_mask = high == 255 and np.all((values == 0) | (values == 255))
    if not is_mask and (low < -_DENSITY_SLACK or high > 1 + _DENSITY_SLACK):
        raise InputError(
            f"It holds the value {low if low < -_DENSITY_SLACK else high:g}. "
            "Use 0 for void and 1 for solid, or densities between them."
        )
    return (values >= 0.5 if values.dtype.kind == "f" else values != 0).view(np.uint8)


def named_after(path: Path, cells: Cells) -> CellSet:
    """Designs that are named for their file, and numbered from 0 if there are several."""
    names = [path.stem] if len(cells) == 1 else [f"{path.stem}-{index}" for index in range(len(cells))]
    return CellSet(cells, name=names)
