"""Handing torch's `(cells, channels, H, W)` to the kernels, which autograd calls with gradients off."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx


def suit_kernels(features: Tensor) -> bool:
    is_plain = not (torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu"))
    return is_plain and features.is_cpu and features.dtype == torch.float32


def applied(function: Any, *arguments: Any) -> Tensor:
    """An autograd function's result. Where no gradient is recorded, its bookkeeping is left out."""
    return function.apply(*arguments) if torch.is_grad_enabled() else function.forward(FunctionCtx(), *arguments)


def pixels_of(features: Tensor | None) -> np.ndarray:
    """`(cells, H, W, channels)`: a view if the channels are last in memory, and else a copy. None has no cells."""
    if features is None:
        return np.empty((0, 1, 1, 1), np.float32)
    return np.ascontiguousarray(features.numpy().transpose(0, 2, 3, 1))


def blank(*shape: int) -> Tensor:
    """Features that a kernel can write to through `pixels_of`."""
    return torch.empty(shape, dtype=torch.float32, device="cpu", memory_format=torch.channels_last)
