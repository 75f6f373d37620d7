"""What a whole cell has in common, a smooth warp and an even growth, modelled apart from the network.

The network then only adds local detail to a design that is already bent, so struts stay whole however far they
move. A distortion is a vector: Legendre coefficients of the displacement down the rows, the same along the
columns, and the growth, all in pixels.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import per_cell

ORDERS = 6
SIZE = 2 * ORDERS**2 + 1


def legendre(positions: Tensor, size: int) -> Tensor:
    """`(positions, ORDERS)` polynomials of unit rms over a window of `size` pixels; constant outside it."""
    centred = (2 * positions.reshape(-1, 1) / (size - 1) - 1).clamp(-1, 1)
    values = [torch.ones_like(centred), centred]
    for order in range(1, ORDERS - 1):
        values.append(((2 * order + 1) * centred * values[-1] - order * values[-2]) / (order + 1))
    return torch.cat(values, dim=1) * (2 * torch.arange(ORDERS, device=positions.device) + 1).sqrt()


def displacements(distortions: Tensor, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> Tensor:
    """`(cells, 2, rows, columns)`: down and to the right."""
    coefficients = distortions[:, :-1].reshape(-1, 2, ORDERS, ORDERS)
    return legendre(rows, shape[0]) @ coefficients @ legendre(columns, shape[1]).T


def distorted(designs: Canvas, distortions: Tensor) -> Canvas:
    moved = designs.displaced(*displacements(distortions, *designs.coordinates(), designs.shape).unbind(1))
    return moved.holding(moved.field + per_cell(distortions[:, -1]))


@dataclass(frozen=True)
class DistortionLaw:
    """A Gaussian, with covariance `factor @ factor.T`."""

    mean: Tensor
    factor: Tensor

    def draw(self, streams: Streams) -> Tensor:
        device = streams.keys.device
        return self.mean.to(device) + streams.normal("distortion", SIZE) @ self.factor.to(device).T

    @property
    def rms_displacement(self) -> float:
        """Of the random part, in pixels, in each direction."""
        return float((self.factor[:-1].square().sum() / 2).sqrt())
