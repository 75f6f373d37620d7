"""The kernel of a block's middle, as a differentiable function."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from gust_train.diffusion.kernels.modulation import modulate, modulation_slopes
from gust_train.diffusion.kernels.tensors import applied, blank, pixels_of


def modulation(features: Tensor, gains: Tensor, shifts: Tensor, *local: Tensor) -> Tensor:
    """`gains` and `shifts` are `(cells or 1, channels)`. `local` is a further gain and shift at each pixel, if any."""
    rows = (each.expand(len(features), -1).contiguous() for each in (gains, shifts))
    return applied(_Modulation, features, *rows, *(each.expand_as(features) for each in local))


def _listed(features: Tensor | None) -> np.ndarray:
    count, height, width, channels = (pixels := pixels_of(features)).shape
    return pixels.reshape(count, height * width, channels)


def _arrays(features: Tensor, gains: Tensor, shifts: Tensor, *local: Tensor) -> tuple[np.ndarray, ...]:
    return _listed(features), gains.numpy(), shifts.numpy(), *map(_listed, local or (None, None))


class _Modulation(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        context.save_for_backward(*inputs)
        result = blank(*inputs[0].shape)
        modulate(*_arrays(*inputs), _listed(result))
        return result

    @staticmethod
    @once_differentiable
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, ...]:
        inputs = context.saved_tensors
        results = [blank(*each.shape) if each.ndim == 4 else torch.zeros_like(each) for each in inputs]
        modulation_slopes(_arrays(*inputs), _listed(slopes), _arrays(*results))
        return tuple(results)
