"""Filters and random fields on stacks `(cells, height, width)`. Lengths are in pixels, one per cell."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from gust_train.synthesis import kernels


def per_cell(values: Tensor) -> Tensor:
    return values[:, None, None]


def _gaussian_response(size: int, sigma: Tensor) -> Tensor:
    # The sampled kernel, since the continuous one's spectrum rings when sigma is under a pixel.
    offsets = torch.fft.fftfreq(size, 1 / size, device=sigma.device)
    kernel = torch.softmax((-0.5 * (offsets / sigma[:, None].clamp_min(1e-3)) ** 2).clamp_min(-30), dim=1)
    return torch.fft.fft(kernel).real


def gaussian_blur(values: Tensor, sigma: Tensor, vertical_sigma: Tensor | None = None) -> Tensor:
    """Wraps around the stack's border."""
    height, width = values.shape[-2:]
    vertical_sigma = sigma if vertical_sigma is None else vertical_sigma
    if kernels.can_blur(values, sigma, vertical_sigma):
        return kernels.gaussian_blur(values, sigma, vertical_sigma)
    down = _gaussian_response(height, vertical_sigma)
    across = _gaussian_response(width, sigma)[:, : width // 2 + 1]
    return _filtered(values, down[:, :, None] * across[:, None, :])


def window_blur(values: Tensor, sigma: float, margin: int = 0) -> Tensor:
    """A Gaussian average of the pixels that there are, at all but a margin. For one sigma, products beat FFTs."""

    def averaging(size: int) -> Tensor:
        positions = torch.arange(size).to(values)
        offsets = positions[margin : size - margin, None] - positions
        return torch.softmax((-0.5 * (offsets / sigma) ** 2).clamp_min(-20), dim=1)

    return averaging(values.shape[-2]) @ values @ averaging(values.shape[-1]).T


def _filtered(values: Tensor, response: Tensor) -> Tensor:
    return torch.fft.irfft2(torch.fft.rfft2(values) * response, values.shape[-2:])


def correlated(white: Tensor, length: Tensor, stretch: Tensor, *, rough: bool = False) -> Tensor:
    """White noise turned into a stationary field of unit variance.

    Its correlation at distance r is `exp(-r² / 2 length²)`, or about `exp(-r / length)` if rough. The
    horizontal length is `stretch` times the vertical one.
    """
    height, width = white.shape[-2:]
    down = 2 * math.pi * torch.fft.fftfreq(height, device=white.device)[:, None]
    across = 2 * math.pi * torch.fft.fftfreq(width, device=white.device)
    squared = per_cell(length**2 / stretch) * down**2 + per_cell(length**2 * stretch) * across**2
    power = (1 + squared).rsqrt_().pow_(3) if rough else squared.mul_(-0.5).clamp_min_(-30).exp_()
    return _filtered(white, (power / power.mean((1, 2), keepdim=True))[..., : width // 2 + 1].sqrt())


def gradient(field: Tensor) -> tuple[Tensor, Tensor]:
    """Sobel slopes down the rows and along the columns."""
    padded = functional.pad(field[:, None], (1, 1, 1, 1), mode="replicate")[:, 0]
    down, across = padded[:, 2:] - padded[:, :-2], padded[:, :, 2:] - padded[:, :, :-2]
    return (
        (down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]) / 8,
        (across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]) / 8,
    )


def _squared_distance_to_row_crossings(field: Tensor, reach: int) -> Tensor:
    """Squared distance to the nearest point where a row of the field passes through zero."""
    left, right = field[..., :-1], field[..., 1:]
    columns = torch.arange(field.shape[-1], device=field.device, dtype=field.dtype)
    crosses = (left > 0) != (right > 0)
    position = columns[:-1] + left / (left - right)
    far = 1e6
    before = functional.pad(torch.where(crosses, position, -far), (1, 0), value=-far).cummax(-1).values
    after = functional.pad(torch.where(crosses, position, far), (0, 1), value=far).flip(-1).cummin(-1).values
    along = torch.minimum(columns - before, after.flip(-1) - columns).square_()
    nearest = along.clone()
    for rows in range(1, reach + 1):
        farther = along + rows**2
        nearest[:, rows:].clamp_max_(farther[:, :-rows])
        nearest[:, :-rows].clamp_max_(farther[:, rows:])
    return nearest


def redistanced(field: Tensor, reach: int) -> Tensor:
    """The distance field with the same edge, to a fraction of a pixel, up to `reach` pixels from it."""
    if kernels.can_take(field):
        return kernels.redistanced(field, reach)
    squared = torch.minimum(
        _squared_distance_to_row_crossings(field, reach),
        _squared_distance_to_row_crossings(field.mT.contiguous(), reach).mT,
    )
    distance = squared.sqrt_()
    distance = torch.where(distance < reach, distance, field.abs().clamp_min(reach))
    return torch.where(field > 0, distance, -distance)
