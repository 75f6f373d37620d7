"""A block's middle in one pass: each pixel's channels are normalised, scaled and shifted twice, and put through SiLU.

Features are `(cells, pixels, channels)`. The embedding's `gains` and `shifts` have a row for each cell.
The design's `local_gains` and `local_shifts` are shaped as the features, or hold no cells.
"""

from typing import Any

import numpy as np

from gust_train.diffusion.kernels.activation import silu, silu_slope
from gust_train.native.compiling import entry_point, kernel
from gust_train.native.vectors import SINGLES, load, pointer_to, root, splat, store, total

EPSILON = 1e-5


@kernel
def _moments(features: np.ndarray, start: int) -> Any:
    """One pixel's mean, and the reciprocal of its standard deviation."""
    pixel, channels = pointer_to(features, start), features.shape[2]
    sums = squares = splat(np.float32(0))
    for channel in range(0, channels, SINGLES):
        sums += load(pixel, channel)
    mean = total(sums) * (1 / channels)
    for channel in range(0, channels, SINGLES):
        squares += (load(pixel, channel) - mean) * (load(pixel, channel) - mean)
    return mean, 1 / root(total(squares) * (1 / channels) + EPSILON)


@entry_point
def modulate(
    features: np.ndarray,
    gains: np.ndarray,
    shifts: np.ndarray,
    local_gains: np.ndarray,
    local_shifts: np.ndarray,
    result: np.ndarray,
) -> None:
    count, pixels, channels = features.shape
    source, target = pointer_to(features, 0), pointer_to(result, 0)
    local_gain, local_shift = pointer_to(local_gains, 0), pointer_to(local_shifts, 0)
    for cell in range(count):
        gain, shift = pointer_to(gains, cell * channels), pointer_to(shifts, cell * channels)
        starts = range(cell * pixels * channels, (cell + 1) * pixels * channels, channels)
        for start in starts:
            mean, scale = _moments(features, start)
            for channel in range(0, channels, SINGLES):
                normal = (load(source, start + channel) - mean) * scale
                store(target, start + channel, normal * load(gain, channel) + load(shift, channel))
        # A loop of its own, in which nothing waits for a pixel's moments.
        for index in range(starts.start, starts.stop, SINGLES):
            values = load(target, index)
            if len(local_gains):
                values = values * load(local_gain, index) + load(local_shift, index)
            store(target, index, silu(values))


@entry_point
def modulation_slopes(inputs: Any, slopes: np.ndarray, results: Any) -> None:
    """The gradients of the five `inputs` of `modulate`, into arrays of their shapes. Those of the rows are added to."""
    features, gains, shifts, local_gains, local_shifts = inputs
    count, pixels, channels = features.shape
    source, given, of_source = pointer_to(features, 0), pointer_to(slopes, 0), pointer_to(results[0], 0)
    local_gain, local_shift = pointer_to(local_gains, 0), pointer_to(local_shifts, 0)
    of_local_gain, of_local_shift = pointer_to(results[3], 0), pointer_to(results[4], 0)
    for cell in range(count):
        gain, shift = pointer_to(gains, cell * channels), pointer_to(shifts, cell * channels)
        of_gain, of_shift = pointer_to(results[1], cell * channels), pointer_to(results[2], cell * channels)
        for start in range(cell * pixels * channels, (cell + 1) * pixels * channels, channels):
            mean, scale = _moments(features, start)
            level = tilt = splat(np.float32(0))
            for channel in range(0, channels, SINGLES):
                index = start + channel
                normal = (load(source, index) - mean) * scale
                values = normal * load(gain, channel) + load(shift, channel)
                if len(local_gains):
                    slope = load(given, index) * silu_slope(values * load(local_gain, index) + load(local_shift, index))
                    store(of_local_gain, index, slope * values)
                    store(of_local_shift, index, slope)
                    slope *= load(local_gain, index)
                else:
                    slope = load(given, index) * silu_slope(values)
                store(of_gain, channel, load(of_gain, channel) + slope * normal)
                store(of_shift, channel, load(of_shift, channel) + slope)
                slope *= load(gain, channel)
                store(of_source, index, slope)
                level, tilt = level + slope, tilt + slope * normal
            level, tilt = total(level) * (1 / channels), total(tilt) * (1 / channels)
            for index in range(start, start + channels, SINGLES):
                normal = (load(source, index) - mean) * scale
                store(of_source, index, (load(of_source, index) - level - tilt * normal) * scale)
