"""The kernels of convolutions, as differentiable functions of features with any number of channels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from gust_train.diffusion.kernels.pointwise import mix, mixing_slopes
from gust_train.diffusion.kernels.products import PANEL
from gust_train.diffusion.kernels.tensors import applied, blank, pixels_of
from gust_train.diffusion.kernels.winograd import POINTS, WEIGHTS_TO_POINTS, convolve, weight_slopes


@dataclass(frozen=True)
class Arranged:
    """A layer's weights as a kernel takes them, with zeros that fill the channels up to whole panels."""

    weights: Tensor
    bias: Tensor
    outputs: int
    points: Tensor | None = None
    """Those of a 3 × 3 layer, for Winograd's kernel."""

    def convolved(self, features: Tensor, activates: bool, added: Tensor | None) -> Tensor:
        features, added = _filled(features, 1), None if added is None else _filled(added, 1)
        if self.points is not None:
            result = applied(_Winograd, features, self.weights, self.bias, added, self.points, activates)
        else:
            result = applied(
                _Pointwise, functional.silu(features) if activates else features, self.weights, self.bias, added
            )
        return result if result.shape[1] == self.outputs else result[:, : self.outputs]


def arranged(weight: Tensor, bias: Tensor, unfold: int) -> Arranged:
    """Of a 3 × 3 layer with padding, or of one whose stride is its size."""
    outputs, side = len(weight) // unfold**2, weight.shape[2]
    if side == 3:
        weight = _filled(_filled(weight, 0), 1)
        return Arranged(weight, _filled(bias, 0), outputs, _at_points(weight))
    weight, bias = (_filled(each.unflatten(0, (outputs, unfold, unfold)), 0) for each in (_filled(weight, 1), bias))
    weights = weight.permute(1, 4, 5, 3, 2, 0).flatten(4, 5).flatten(2, 3).contiguous()
    return Arranged(weights, bias.permute(1, 2, 0).flatten(1).contiguous(), outputs)


def _filled(values: Tensor, axis: int) -> Tensor:
    missing = -values.shape[axis] % PANEL
    return functional.pad(values, (0, 0) * (values.ndim - axis - 1) + (0, missing)) if missing else values


def _at_points(weight: Tensor) -> Tensor:
    panels = weight.detach().unflatten(0, (-1, PANEL)).permute(3, 4, 0, 2, 1)
    return (torch.from_numpy(WEIGHTS_TO_POINTS) @ panels.reshape(9, -1)).view(POINTS, *panels.shape[2:])


def _by_winograd(features: Tensor, activates: bool, points: Tensor, bias: Tensor, added: Tensor | None) -> Tensor:
    result = blank(len(features), len(bias), *features.shape[2:])
    convolve(pixels_of(features), activates, points.numpy(), bias.numpy(), pixels_of(added), pixels_of(result))
    return result


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        features: Tensor,
        weight: Tensor,
        bias: Tensor,
        added: Tensor | None,
        points: Tensor,
        activates: bool,
    ) -> Tensor:
        context.save_for_backward(features, weight)
        context.activates = activates
        return _by_winograd(features, activates, points, bias, added)

    @staticmethod
    @once_differentiable
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        (features, weight), wanted = context.saved_tensors, context.needs_input_grad
        (outputs, inputs), slopes = weight.shape[:2], slopes.contiguous(memory_format=torch.channels_last)
        of_features = of_weight = None
        if wanted[0]:
            turned = _at_points(weight.flip(2, 3).transpose(0, 1))
            of_features = _by_winograd(slopes, False, turned, slopes.new_zeros(inputs), None)
            if context.activates:
                torch.ops.aten.silu_backward(of_features, features, grad_input=of_features)
        if wanted[1]:
            points = slopes.new_empty(POINTS, inputs, outputs)
            weight_slopes(pixels_of(features), context.activates, pixels_of(slopes), points.numpy())
            taps = torch.from_numpy(WEIGHTS_TO_POINTS).T @ points.view(POINTS, -1)
            of_weight = taps.view(3, 3, inputs, outputs).permute(3, 2, 0, 1)
        of_bias = slopes.sum((0, 2, 3)) if wanted[2] else None
        return of_features, of_weight, of_bias, slopes if wanted[3] else None, None, None


def _in_strips(features: Tensor | None, side: int, is_single: bool) -> np.ndarray:
    count, height, width, channels = (pixels := pixels_of(features)).shape
    if not count:
        return pixels
    # Single pixels have no neighbours to keep apart, so several rows make one longer product.
    rows = math.gcd(height, 8) if is_single else 1
    return pixels.reshape(-1, side, rows * width // side, side * channels)


def _mixed(features: Tensor, weights: Tensor, bias: Tensor, added: Tensor | None) -> Tensor:
    side_out, side_in, _, outputs = weights.shape
    is_single = side_in == side_out == 1
    result = blank(len(features), outputs // side_out, *(size // side_in * side_out for size in features.shape[2:]))
    extra, target = (_in_strips(each, side_out, is_single) for each in (added, result))
    mix(_in_strips(features, side_in, is_single), weights.numpy(), bias.numpy(), extra, target)
    return result


class _Pointwise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, weights: Tensor, bias: Tensor, added: Tensor | None) -> Tensor:
        context.save_for_backward(features, weights)
        return _mixed(features, weights, bias, added)

    @staticmethod
    @once_differentiable
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        (features, weights), wanted = context.saved_tensors, context.needs_input_grad
        (side_out, side_in, inputs, _), slopes = weights.shape, slopes.contiguous(memory_format=torch.channels_last)
        is_single = side_in == side_out == 1
        strips, of_features, of_weights = _in_strips(slopes, side_out, is_single), None, None
        if wanted[0]:
            turned = weights.permute(1, 0, 3, 2).contiguous()
            of_features = _mixed(slopes, turned, slopes.new_zeros(side_in, inputs), None)
        if wanted[1]:
            of_weights = torch.empty_like(weights)
            mixing_slopes(_in_strips(features, side_in, is_single), strips, of_weights.numpy())
        of_bias = torch.from_numpy(strips).sum(0).sum(1) if wanted[2] else None
        return of_features, of_weights, of_bias, slopes if wanted[3] else None
