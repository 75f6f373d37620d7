"""Convolutions whose windows do not overlap: squares of pixels in, squares of pixels out, and no copy between.

Features are `(strips, side, squares, side × channels)`, where a strip is one row of squares. Weights are
`(side out, side in, side in × inputs, side out × outputs)`.
"""

import numpy as np

from gust_train.diffusion.kernels.products import PANEL, multiply
from gust_train.native.compiling import entry_point
from gust_train.native.vectors import SINGLES, load, pointer_to, store


@entry_point
def mix(features: np.ndarray, weights: np.ndarray, bias: np.ndarray, added: np.ndarray, result: np.ndarray) -> None:
    """`result = added + bias + convolution`. `bias` is `(side out, side out × outputs)`; `added` may hold no strips."""
    strips, side_in, squares, inputs = features.shape
    _, side_out, _, outputs = result.shape
    shape, strides = (squares, inputs, outputs), (inputs, 1, outputs, outputs)
    for strip in range(strips):
        for row_out in range(side_out):
            start = (strip * side_out + row_out) * squares * outputs
            target, offsets = pointer_to(result, start), pointer_to(bias, row_out * outputs)
            for square in range(squares):
                for channel in range(0, outputs, SINGLES):
                    values, index = load(offsets, channel), square * outputs + channel
                    store(target, index, values + load(pointer_to(added, start), index) if len(added) else values)
            for row_in in range(side_in):
                left = pointer_to(features, (strip * side_in + row_in) * squares * inputs)
                right = pointer_to(weights, (row_out * side_in + row_in) * inputs * outputs)
                multiply(left, right, target, shape, strides, np.intp(PANEL), np.bool_(True))


@entry_point
def mixing_slopes(features: np.ndarray, slopes: np.ndarray, result: np.ndarray) -> None:
    """The gradient of the weights, from that of the convolution."""
    strips, side_in, squares, inputs = features.shape
    _, side_out, _, outputs = slopes.shape
    shape, strides = (inputs, squares, outputs), (1, inputs, outputs, outputs)
    for strip in range(strips):
        for row_out in range(side_out):
            right = pointer_to(slopes, (strip * side_out + row_out) * squares * outputs)
            for row_in in range(side_in):
                left = pointer_to(features, (strip * side_in + row_in) * squares * inputs)
                sums = pointer_to(result, (row_out * side_in + row_in) * inputs * outputs)
                multiply(left, right, sums, shape, strides, np.intp(PANEL), strip > 0)
