"""Fast paths for a CPU. Each does in one pass what its caller otherwise does in torch, and tests hold the two equal."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gust_train.native.compiling import entry_point, finite_kernel, kernel

_ZERO, _ONE, _FAR = np.float32(0), np.float32(1), np.float32(1e6)
# Beyond this many deviations, a Gaussian's weights are lost in rounding.
_TAILS = 5.5
# Wider blurs are quicker by FFT.
_WIDEST_SIGMA = 5


def can_take(*tensors: Tensor) -> bool:
    """Kernels record no gradients."""
    recording = torch.is_grad_enabled()
    return all(
        each.is_cpu and each.dtype == torch.float32 and not (recording and each.requires_grad) for each in tensors
    )


def positive(values: Tensor) -> Tensor:
    """NumPy's comparisons are vectorized, and torch's are not."""
    return torch.from_numpy(values.detach().numpy() > 0)


def can_blur(values: Tensor, *sigmas: Tensor) -> bool:
    if not (can_take(values, *sigmas) and values.ndim == 3 and len(values)):
        return False
    widest = min(_WIDEST_SIGMA, (min(values.shape[1:]) // 2 - 1) / _TAILS)
    return all(float(sigma.max()) <= widest for sigma in sigmas)


def gaussian_blur(values: Tensor, sigma: Tensor, vertical_sigma: Tensor) -> Tensor:
    """As `fields.gaussian_blur`."""
    out = torch.empty(values.shape, dtype=torch.float32)
    _blur(_array(values), _array(sigma.expand(len(values))), _array(vertical_sigma.expand(len(values))), out.numpy())
    return out


def read(
    field: Tensor, rows: Tensor, columns: Tensor, margin: int, periodic: bool, back_from: Sequence[Tensor] = ()
) -> Tensor:
    """As `Canvas.read`. With `back_from`, the rows and columns that all cells share, the given ones are subtracted."""
    rows, columns, *origins = torch.broadcast_tensors(rows, columns, *back_from)
    if rows.shape[:-2] != field.shape[:1]:
        raise ValueError(f"Positions of shape {tuple(rows.shape)} do not fit {len(field)} fields.")
    out = torch.empty(rows.shape, dtype=torch.float32)
    shared = torch.stack([each[:1] for each in origins]) if origins else out.new_zeros(2, *out.shape[1:])
    steps, sign = (_array(rows.flatten(1)), _array(columns.flatten(1))), -_ONE if origins else _ONE
    _read(_array(field), _array(shared.flatten(1)), sign, *steps, margin, periodic, out.flatten(1).numpy())
    return out


def redistanced(field: Tensor, reach: int) -> Tensor:
    """As `fields.redistanced`."""
    out = torch.empty(field.shape, dtype=torch.float32)
    _redistance(_array(field), reach, out.numpy())
    return out


def _array(values: Tensor) -> np.ndarray:
    return values.detach().contiguous().numpy()


@entry_point
def _blur(stack: np.ndarray, sigmas: np.ndarray, vertical_sigmas: np.ndarray, out: np.ndarray) -> None:
    count, height, width = stack.shape
    for cell in range(count):
        across, down = _weights(sigmas[cell]), _weights(vertical_sigmas[cell])
        # With its rows wrapped around and laid end to end, either blur of a cell is one long loop.
        beside, above = len(across) - 1, len(down) - 1
        stride = width + 2 * beside
        padded = np.empty((height + 2 * above, stride), np.float32)
        for row in range(len(padded)):
            source, line = stack[cell, (row - above) % height], padded[row]
            _copy(source[width - beside :], line)
            _copy(source, line[beside:])
            _copy(source[:beside], line[beside + width :])
        half, whole = np.empty(height * stride, np.float32), np.empty(height * stride, np.float32)
        _convolve(padded.ravel(), down, stride, half)
        _convolve(half, across, 1, whole[: len(whole) - 2 * beside])
        for row in range(height):
            _copy(whole[row * stride : row * stride + width], out[cell, row])


@kernel
def _weights(sigma: float) -> np.ndarray:
    """Of a Gaussian, from its middle outward."""
    spread = max(sigma, 1e-3)
    weights, total = np.empty(int(_TAILS * spread) + 1, np.float32), -1.0
    for offset in range(len(weights)):
        weights[offset] = np.exp(-0.5 * (offset / spread) ** 2)
        total += 2 * weights[offset]
    for offset in range(len(weights)):
        weights[offset] /= total
    return weights


@kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Numba's assignment to a slice is many times slower."""
    for index in range(len(source)):
        target[index] = source[index]


@finite_kernel
def _convolve(values: np.ndarray, weights: np.ndarray, step: int, out: np.ndarray) -> None:
    """With symmetric weights that lie `step` apart, wherever they fit. Runs are short enough to stay in the cache."""
    run, reach = 1024, len(weights) - 1
    for start in range(0, len(out), run):
        sums, middle = out[start : start + run], start + reach * step
        own, weight = values[middle:], weights[0]
        for index in range(len(sums)):
            sums[index] = weight * own[index]
        for offset in range(1, reach + 1):
            before, after, weight = values[middle - offset * step :], values[middle + offset * step :], weights[offset]
            for index in range(len(sums)):
                sums[index] += weight * (before[index] + after[index])


@entry_point
def _read(
    fields: np.ndarray,
    origins: np.ndarray,
    sign: np.float32,
    rows: np.ndarray,
    columns: np.ndarray,
    margin: int,
    periodic: bool,
    out: np.ndarray,
) -> None:
    """Runs of positions go in three loops, since only the look-ups between them cannot be vectorized."""
    count, height, width = fields.shape
    run = 512
    top, left = np.empty(run, np.int32), np.empty(run, np.int32)
    down, across = np.empty(run, np.float32), np.empty(run, np.float32)
    below, beside = np.uint64(width * (height > 1)), np.uint64(width > 1)
    for cell in range(count):
        field = fields[cell].ravel()
        for start in range(0, out.shape[1], run):
            end = start + run
            values = out[cell, start:end]
            _locate(origins[0, start:end], sign, rows[cell, start:end], height, margin, periodic, top, down)
            _locate(origins[1, start:end], sign, columns[cell, start:end], width, margin, periodic, left, across)
            for index in range(len(values)):
                at = np.uint64(top[index] * width + left[index])
                upper = field[at] + across[index] * (field[at + beside] - field[at])
                lower = field[at + below] + across[index] * (field[at + below + beside] - field[at + below])
                values[index] = upper + down[index] * (lower - upper)


@kernel
def _locate(
    origins: np.ndarray,
    sign: np.float32,
    steps: np.ndarray,
    extent: int,
    margin: int,
    periodic: bool,
    before: np.ndarray,
    beyond: np.ndarray,
) -> None:
    """The pixel before each position, along an axis of `extent` pixels, and how far beyond it the position lies."""
    shift, end, last_start = np.float32(margin), np.float32(extent - 1), np.float32(max(extent - 2, 0))
    period = np.float32(extent - 2 * margin)
    jump, per_period = period * np.float32(periodic), _ONE / period
    for index in range(len(steps)):
        position = origins[index] + sign * steps[index] + shift
        periods = (position - _within(position, end)) * per_period
        position = _within(position - jump * (np.ceil(periods) if periods > _ZERO else np.floor(periods)), end)
        start = _within(np.floor(position), last_start)
        before[index], beyond[index] = np.int32(start), position - start


@kernel
def _within(value: np.float32, end: np.float32) -> np.float32:
    """From 0 to `end`. NaN becomes 0, so that no look-up leaves its array."""
    value = value if value > _ZERO else _ZERO
    return value if value < end else end


@entry_point
def _redistance(fields: np.ndarray, reach: int, out: np.ndarray) -> None:
    count, height, width = fields.shape
    turned, turned_squares = np.empty((width, height), np.float32), np.empty((width, height), np.float32)
    limit = np.float32(reach)
    for cell in range(count):
        field, squares = fields[cell], out[cell]
        _transpose(field, turned)
        _to_column_crossings(turned, reach, turned_squares)
        _to_column_crossings(field, reach, squares)
        for row in range(height):
            for column in range(width):
                squares[row, column] = min(squares[row, column], turned_squares[column, row])
            for column in range(width):
                value, distance = field[row, column], np.sqrt(squares[row, column])
                distance = distance if distance < limit else max(abs(value), limit)
                squares[row, column] = distance if value > 0 else -distance


@kernel
def _transpose(values: np.ndarray, out: np.ndarray) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = values[column, row]


@finite_kernel
def _to_column_crossings(field: np.ndarray, reach: int, out: np.ndarray) -> None:
    """Squared distance to the nearest point where a column within `reach` passes through zero."""
    height, width = field.shape
    crossing, along = np.empty(width, np.float32), np.empty(width + 2 * reach, np.float32)
    along[:] = _FAR * _FAR
    middle = along[reach : reach + width]
    crossing[:] = -_FAR
    for row in range(height):
        if row:
            _note_crossings(field, row - 1, crossing)
        for column in range(width):
            out[row, column] = np.float32(row) - crossing[column]
    crossing[:] = _FAR
    for row in range(height - 1, -1, -1):
        if row < height - 1:
            _note_crossings(field, row, crossing)
        nearest = out[row]
        for column in range(width):
            gap = min(nearest[column], crossing[column] - np.float32(row))
            middle[column] = nearest[column] = gap * gap
        for shift in range(1, reach + 1):
            left, right, aside = along[reach - shift :], along[reach + shift :], np.float32(shift * shift)
            for column in range(width):
                nearest[column] = min(nearest[column], min(left[column], right[column]) + aside)


@kernel
def _note_crossings(field: np.ndarray, row: int, crossing: np.ndarray) -> None:
    """Of the columns that pass through zero between this row and the next."""
    for column in range(len(crossing)):
        upper, lower = field[row, column], field[row + 1, column]
        position = np.float32(row) + upper / (upper - lower)
        crossing[column] = position if (upper > 0) != (lower > 0) else crossing[column]
