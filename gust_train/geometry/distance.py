"""Signed distance fields of binary cells, and resampling through them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gust_train.native.compiling import entry_point, finite_kernel, kernel

_FAR = np.float32(1e9)
# Interpolating whole numbers is exact, so mirrored pixels get equal values and ties are true zeros.
_STEPS_PER_PIXEL = 1024
_TIE_WINDOW = 5


def signed_distance(cells: np.ndarray, periodic: bool = True) -> np.ndarray:
    """Exact Euclidean distance to the edge: (..., H, W) of 0 and 1 to float32 pixels, positive in solid.

    The edge lies midway between pixel centres: the size of a value is the distance to the nearest pixel of
    the other phase, less 0.5. A cell of one phase gets +-max(H, W). Without `periodic`, nothing beyond the
    border counts as an edge.
    """
    solid = np.asarray(cells) != 0
    stack = np.ascontiguousarray(solid).reshape(-1, *solid.shape[-2:])
    return _signed_distances(stack, bool(periodic)).reshape(solid.shape)


def resample(cells: np.ndarray, shape: tuple[int, int], periodic: bool = True) -> np.ndarray:
    """Cells (..., H, W) as uint8 (..., *shape), by bilinear interpolation of their distance fields.

    Both grids cover the same rectangle, with values at pixel centres. Mirror symmetry is kept exactly.
    """
    solid = np.asarray(cells) != 0
    if solid.shape[-2:] == tuple(shape):
        return solid.astype(np.uint8)
    resampled = np.empty((*solid.shape[:-2], *shape), np.uint8)
    for index in np.ndindex(solid.shape[:-2]):
        field = np.rint(signed_distance(solid[index], periodic).astype(np.float64) * _STEPS_PER_PIXEL)
        for size in shape:
            field = _interpolate_rows(field, size, periodic).T
        resampled[index] = _threshold(field, solid[index].mean(), periodic)
    return resampled


def _interpolate_rows(field: np.ndarray, rows: int, periodic: bool) -> np.ndarray:
    """Linear interpolation to `rows` rows, times 2 * rows so that the weights are whole numbers."""
    above, weight = np.divmod((2 * np.arange(rows) + 1) * len(field) - rows, 2 * rows)
    pair = np.array([above, above + 1])
    upper, lower = field[pair % len(field) if periodic else pair.clip(0, len(field) - 1)]
    return upper * (2 * rows - weight)[:, None] + lower * weight[:, None]


def _threshold(field: np.ndarray, volume_fraction: float, periodic: bool) -> np.ndarray:
    """Solid where the field is positive, and at as many zeros as best keeps the volume fraction."""
    solid = field > 0
    tied = field == 0
    if tied.any():
        # Zeros in the emptiest surroundings turn solid first, which saves thin struts and thin gaps alike.
        padded = np.pad(field, _TIE_WINDOW // 2, "wrap" if periodic else "edge")
        surroundings = sliding_window_view(padded, (_TIE_WINDOW, _TIE_WINDOW))[tied].sum(axis=(1, 2))
        _, rank, counts = np.unique(surroundings, return_inverse=True, return_counts=True)
        missing = volume_fraction * field.size - solid.sum()
        solid[tied] = rank < np.abs(np.append(0, counts.cumsum()) - missing).argmin()
    return solid


@entry_point
def _signed_distances(stack: np.ndarray, periodic: bool) -> np.ndarray:
    count, height, width = stack.shape
    fields = np.empty(stack.shape, np.float32)
    padded = np.full(3 * width, _FAR * _FAR, np.float32)
    nearest = np.empty(width, np.float32)
    for index in range(count):
        solid, field = stack[index], fields[index]
        if _is_one_phase(solid):
            field[:] = max(height, width) if solid[0, 0] else -max(height, width)
            continue
        _column_distances(solid, periodic, field)
        for row in range(height):
            _row_distances(solid[row], periodic, field[row], padded, nearest)
    return fields


@kernel
def _is_one_phase(solid: np.ndarray) -> bool:
    """Numba's own `all` and `any` would import SciPy's linear algebra whenever the kernel is loaded."""
    filled = 0
    for pixel in solid.ravel():
        filled += pixel
    return filled % solid.size == 0


@finite_kernel
def _column_distances(solid: np.ndarray, periodic: bool, out: np.ndarray) -> None:
    """Distance along each column to the other phase, or about _FAR in a column of one phase."""
    height, width = solid.shape
    out[:] = _FAR
    one = np.float32(1)
    # A second lap carries distances across the periodic border.
    last = 2 * height if periodic else height
    for downward in (True, False):
        for step in range(1, last):
            row = (step if downward else last - 1 - step) % height
            previous = (row - 1 if downward else row + 1) % height
            here, there, distance, carried = solid[row], solid[previous], out[row], out[previous]
            for column in range(width):
                via = carried[column] + one
                distance[column] = min(distance[column], via if here[column] == there[column] else one)


@finite_kernel
def _row_distances(
    solid: np.ndarray, periodic: bool, field: np.ndarray, padded: np.ndarray, nearest: np.ndarray
) -> None:
    """Turn one row of column distances into signed distances, in place.

    Trying every shift of the row vectorizes, so it beats a lower envelope of parabolas at a cell's size.
    """
    width = len(solid)
    zero = np.float32(0)
    middle = padded[width : 2 * width]
    for phase in (True, False):
        for column in range(width):
            squared = field[column] * field[column]
            middle[column] = nearest[column] = squared if solid[column] == phase else zero
        if periodic:
            for column in range(width):
                padded[column] = padded[2 * width + column] = nearest[column]
        for shift in range(1, width // 2 + 1 if periodic else width):
            across = np.float32(shift * shift)
            left, right = padded[width - shift :], padded[width + shift :]
            open_pixels = np.int32(0)
            for column in range(width):
                nearest[column] = min(nearest[column], min(left[column], right[column]) + across)
                open_pixels |= np.int32(nearest[column] > across)
            if not open_pixels:
                break
        sign = np.float32(1 if phase else -1)
        for column in range(width):
            distance = sign * (np.sqrt(nearest[column]) - np.float32(0.5))
            field[column] = distance if solid[column] == phase else field[column]
