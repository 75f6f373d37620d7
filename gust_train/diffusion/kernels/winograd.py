"""3 × 3 convolution with zero padding, by Winograd's F(4 × 4, 3 × 3) (Lavin and Gray, 2016).

A tile of 4 × 4 outputs takes 36 products for each pair of channels, where the plain sum takes 144. Tiles and
weights are carried to 36 points, and at each point the channels are mixed by one matrix product. A strip is one
row of tiles, and strips are worked through in groups that stay in the cache. Channels come in multiples of `PANEL`.
"""

from typing import Any

import numpy as np

from gust_train.diffusion.kernels.activation import silu
from gust_train.diffusion.kernels.products import PANEL, multiply
from gust_train.native.compiling import entry_point, kernel
from gust_train.native.vectors import SINGLES, load, pointer_to, store

POINTS = 36
_ALONG_AN_AXIS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
WEIGHTS_TO_POINTS = np.kron(_ALONG_AN_AXIS, _ALONG_AN_AXIS).astype(np.float32)
_TILES_IN_A_GROUP = 24


@kernel
def _store_six(target: Any, index: int, stride: int, values: Any) -> None:
    store(target, index, values[0])
    store(target, index + stride, values[1])
    store(target, index + 2 * stride, values[2])
    store(target, index + 3 * stride, values[3])
    store(target, index + 4 * stride, values[4])
    store(target, index + 5 * stride, values[5])


@kernel
def _load_four(source: Any, index: int, stride: int) -> Any:
    first, second = load(source, index), load(source, index + stride)
    return first, second, load(source, index + 2 * stride), load(source, index + 3 * stride)


@kernel
def _load_six(source: Any, index: int, stride: int) -> Any:
    a, b, c, d = _load_four(source, index, stride)
    return a, b, c, d, load(source, index + 4 * stride), load(source, index + 5 * stride)


@kernel
def _inputs_to_points(values: Any) -> Any:
    a, b, c, d, e, f = values
    even, odd, far_even, far_odd = e - 4 * c, d - 4 * b, e - c, d - b
    return (
        4 * (a - c) + far_even,
        even + odd,
        even - odd,
        far_even + 2 * far_odd,
        far_even - 2 * far_odd,
        (f - d) - 4 * far_odd,
    )


@kernel
def _points_to_outputs(values: Any) -> Any:
    a, b, c, d, e, f = values
    even, odd, far_even, far_odd = b + c, b - c, d + e, d - e
    return a + even + far_even, odd + 2 * far_odd, even + 4 * far_even, odd + 8 * far_odd + f


@kernel
def _slopes_to_points(values: Any) -> Any:
    """The transpose of `_points_to_outputs`."""
    a, b, c, d = values
    even, odd, far_even, far_odd = a + c, b + d, a + 4 * c, b + 4 * d
    return a, even + odd, even - odd, far_even + 2 * far_odd, far_even - 2 * far_odd, d


@kernel
def _row(features: np.ndarray, strip: int, offset: int, beyond: np.ndarray) -> Any:
    """The row of pixels that lies `offset` below a strip's first, or `beyond` if there is none."""
    count, height, width, channels = features.shape
    cell, first = divmod(strip, (height + 3) // 4)
    row = 4 * first + offset
    if cell < count and 0 <= row < height:
        return pointer_to(features, (cell * height + row) * width * channels)
    return pointer_to(beyond, 0)


@kernel
def _four_rows(features: np.ndarray, strip: int, beyond: np.ndarray) -> Any:
    first, second = _row(features, strip, np.intp(0), beyond), _row(features, strip, np.intp(1), beyond)
    return first, second, _row(features, strip, np.intp(2), beyond), _row(features, strip, np.intp(3), beyond)


@kernel
def _aligned(rows: int, size: int) -> np.ndarray:
    """Rows that start on cache lines, and that fall into different sets of the cache."""
    stride = (size // PANEL | 1) * PANEL
    memory = np.empty(rows * stride + PANEL, np.float32)
    start = -np.intp(memory.ctypes.data // 4) % PANEL
    return memory[start : start + rows * stride].reshape(rows, stride)


@kernel
def _padded_rows(features: np.ndarray) -> np.ndarray:
    """Room for a strip's six rows, and a seventh that stays zero."""
    rows = _aligned(np.intp(7), ((features.shape[2] + 3) // 4 * 4 + 2) * features.shape[3])
    rows.fill(0)
    return rows


@kernel
def _read_strip(
    features: np.ndarray, strip: int, activates: bool, rows: np.ndarray, points: np.ndarray, at: int
) -> None:
    _, _, width, channels = features.shape
    above, below = _row(features, strip, np.intp(-1), rows[6]), _row(features, strip, np.intp(4), rows[6])
    own, halfway, stride = _four_rows(features, strip, rows[6]), pointer_to(rows, 0), rows.shape[1]
    for index in range(0, width * channels, SINGLES):
        a, b, c = load(above, index), load(own[0], index), load(own[1], index)
        d, e, f = load(own[2], index), load(own[3], index), load(below, index)
        if activates:
            a, b, c, d, e, f = silu(a), silu(b), silu(c), silu(d), silu(e), silu(f)
        _store_six(halfway, channels + index, stride, _inputs_to_points((a, b, c, d, e, f)))
    for row in range(6):
        target = pointer_to(points, 6 * row * points.shape[1] + at * channels)
        for tile in range((width + 3) // 4):
            for channel in range(0, channels, SINGLES):
                values = _load_six(halfway, row * stride + 4 * tile * channels + channel, channels)
                _store_six(target, tile * channels + channel, points.shape[1], _inputs_to_points(values))


@kernel
def _read_slopes(slopes: np.ndarray, strip: int, rows: np.ndarray, points: np.ndarray, at: int) -> None:
    _, _, width, channels = slopes.shape
    own, halfway, stride = _four_rows(slopes, strip, rows[6]), pointer_to(rows, 0), rows.shape[1]
    for index in range(0, width * channels, SINGLES):
        column = load(own[0], index), load(own[1], index), load(own[2], index), load(own[3], index)
        _store_six(halfway, index, stride, _slopes_to_points(column))
    for row in range(6):
        target = pointer_to(points, 6 * row * points.shape[1] + at * channels)
        for tile in range((width + 3) // 4):
            for channel in range(0, channels, SINGLES):
                values = _load_four(halfway, row * stride + 4 * tile * channels + channel, channels)
                _store_six(target, tile * channels + channel, points.shape[1], _slopes_to_points(values))


@kernel
def _write_strip(
    points: np.ndarray, at: int, rows: np.ndarray, bias: np.ndarray, added: np.ndarray, result: np.ndarray, strip: int
) -> None:
    _, _, width, channels = result.shape
    halfway, stride = pointer_to(rows, 0), rows.shape[1]
    for row in range(6):
        source = pointer_to(points, 6 * row * points.shape[1] + at * channels)
        # The second point along each axis enters every output once.
        offsets = pointer_to(bias, 0) if row == 1 else pointer_to(rows, 6 * stride)
        for tile in range((width + 3) // 4):
            for channel in range(0, channels, SINGLES):
                a, b, c, d, e, f = _load_six(source, tile * channels + channel, points.shape[1])
                a, b, c, d = _points_to_outputs((a, b + load(offsets, channel), c, d, e, f))
                index = row * stride + 4 * tile * channels + channel
                store(halfway, index, a)
                store(halfway, index + channels, b)
                store(halfway, index + 2 * channels, c)
                store(halfway, index + 3 * channels, d)
    # Rows beyond the cell's last are written where they have just been read.
    extra, own = _four_rows(added, strip, rows[6]), _four_rows(result, strip, rows[0])
    for index in range(0, width * channels, SINGLES):
        a, b, c, d = _points_to_outputs(_load_six(halfway, index, stride))
        store(own[0], index, a + load(extra[0], index))
        store(own[1], index, b + load(extra[1], index))
        store(own[2], index, c + load(extra[2], index))
        store(own[3], index, d + load(extra[3], index))


@entry_point
def convolve(
    features: np.ndarray, activates: bool, weights: np.ndarray, bias: np.ndarray, added: np.ndarray, result: np.ndarray
) -> None:
    """`result = added + bias + convolution`, of the features or their SiLU. `added` may hold no cells.

    `weights` are `(POINTS, outputs / PANEL, inputs, PANEL)`.
    """
    count, height, width, inputs = features.shape
    outputs, tiles, strips = result.shape[3], (width + 3) // 4, count * ((height + 3) // 4)
    together, strides = max(_TILES_IN_A_GROUP // tiles, 1), (inputs, 1, PANEL, outputs)
    # Each point's product takes the place of the point before it, which is still in the nearest cache.
    after = _aligned(np.intp(POINTS + 1), together * tiles * max(inputs, outputs))
    before, rows_before, rows_after = after[1:], _padded_rows(features), _padded_rows(result)
    for first in range(0, strips, together):
        last = min(first + together, strips)
        for strip in range(first, last):
            _read_strip(features, strip, activates, rows_before, before, (strip - first) * tiles)
        for point in range(POINTS):
            left, right = pointer_to(before, point * before.shape[1]), pointer_to(weights, point * inputs * outputs)
            shape = ((last - first) * tiles, inputs, outputs)
            multiply(
                left, right, pointer_to(after, point * after.shape[1]), shape, strides, inputs * PANEL, np.bool_(False)
            )
        for strip in range(first, last):
            _write_strip(after, (strip - first) * tiles, rows_after, bias, added, result, strip)


@entry_point
def weight_slopes(features: np.ndarray, activates: bool, slopes: np.ndarray, result: np.ndarray) -> None:
    """The gradient `(POINTS, inputs, outputs)` of the weights at the points, from that of the convolution."""
    count, height, width, inputs = features.shape
    outputs, tiles, strips = slopes.shape[3], (width + 3) // 4, count * ((height + 3) // 4)
    together, strides = max(_TILES_IN_A_GROUP // tiles, 1), (1, inputs, outputs, outputs)
    before, rows_before = _aligned(np.intp(POINTS), together * tiles * inputs), _padded_rows(features)
    after, rows_after = _aligned(np.intp(POINTS), together * tiles * outputs), _padded_rows(slopes)
    for first in range(0, strips, together):
        last = min(first + together, strips)
        for strip in range(first, last):
            _read_strip(features, strip, activates, rows_before, before, (strip - first) * tiles)
            _read_slopes(slopes, strip, rows_after, after, (strip - first) * tiles)
        for point in range(POINTS):
            left, right = pointer_to(before, point * before.shape[1]), pointer_to(after, point * after.shape[1])
            shape, sums = (inputs, (last - first) * tiles, outputs), pointer_to(result, point * inputs * outputs)
            multiply(left, right, sums, shape, strides, np.intp(PANEL), first > 0)
