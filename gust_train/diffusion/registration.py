"""Finding the distortion that carries a design onto each of its cells."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gust_train.diffusion.distortion import ORDERS, SIZE, DistortionLaw, displacements, legendre
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import per_cell, window_blur

# Errors of the edge closer together than this, in pixels, count as one observation.
_ERROR_LENGTH, _LEAST = 5.0, 1.0
_GEOMETRIC_MEAN_OF_NORMAL = 0.53


@dataclass(frozen=True)
class Evidence:
    """Each cell's likelihood of a distortion `d`, near its best one: `exp(pull · d - d · precision · d / 2)`."""

    precision: Tensor
    pull: Tensor

    def posterior(self, mean: Tensor, factor: Tensor) -> tuple[Tensor, Tensor]:
        """Under a Gaussian law: the means `(cells, SIZE)`, and factors of the covariances."""
        inner = torch.linalg.cholesky(torch.eye(SIZE).to(factor) + factor.T @ self.precision @ factor)
        spread = torch.linalg.solve_triangular(inner, factor.T, upper=False).mT
        surprise = self.pull[..., None] - self.precision @ mean[..., None]
        return mean + (spread @ (spread.mT @ surprise))[..., 0], spread


def _bent(designs: Canvas, distortions: Tensor) -> tuple[Tensor, Tensor]:
    """The displacements and the distorted field, on the window alone."""
    rows, columns = (torch.arange(size).to(distortions) for size in designs.shape)
    moves = displacements(distortions, rows, columns, designs.shape)
    return moves, designs.read(rows[:, None] - moves[:, 0], columns - moves[:, 1]) + per_cell(distortions[:, -1])


def wrong_pixels(designs: Canvas, cells: Tensor, distortions: Tensor) -> Tensor:
    """For each cell, the pixels in which the distorted design differs from it."""
    _, field = _bent(designs, distortions)
    return ((field > 0) != (cells > 0)).sum((1, 2))


def evidence(designs: Canvas, cells: Tensor, distortions: Tensor, blur: float, error_length: float) -> Evidence:
    """One Gauss-Newton linearisation of the match between blurred shapes. Blur widens the range of capture."""
    with torch.enable_grad():
        moves, field = _bent(designs, distortions.detach().requires_grad_())
        solid = torch.sigmoid(4 * field)
        by_move, by_growth = torch.autograd.grad(solid.sum(), (moves, field))
    layers = torch.cat([by_move, by_growth[:, None], (cells - solid.detach())[:, None]], dim=1)
    down, right, growth, residual = window_blur(layers, blur).unbind(1)

    edge_length, energy = by_growth.sum((1, 2)) + 1, growth.square().sum((1, 2)) + 1e-6
    # Holes and lost struts are not distortion. A geometric mean along the edge hardly feels them, and Cauchy
    # weights keep them from pulling.
    logarithm = (by_growth * (residual.abs() + 0.003).log()).sum((1, 2)) / edge_length
    typical = logarithm.exp() / _GEOMETRIC_MEAN_OF_NORMAL
    error = (typical * edge_length / energy).clamp(0.1, 8)
    weight = 1 / (1 + (residual / per_cell(2.5 * typical + 0.02)) ** 2)
    weight = weight * per_cell(edge_length / (energy * error**2 * error_length * blur))

    vertical, horizontal = (legendre(torch.arange(size).to(distortions), size) for size in designs.shape)

    def projected(values: Tensor) -> Tensor:
        moved = [(vertical.T @ (weight * values * slope) @ horizontal).flatten(1) for slope in (down, right)]
        return torch.cat([*moved, (weight * values * growth).sum((1, 2))[:, None]], dim=1)

    def paired(values: Tensor) -> Tensor:
        # The basis is a product of two short ones, so the normal matrix needs no Jacobian.
        first, second = ((basis[:, :, None] * basis[:, None]).flatten(1) for basis in (vertical, horizontal))
        sums = (first.T @ (weight * values) @ second).view(-1, ORDERS, ORDERS, ORDERS, ORDERS)
        return sums.transpose(2, 3).reshape(-1, ORDERS**2, ORDERS**2)

    precision, half = distortions.new_empty(len(cells), SIZE, SIZE), ORDERS**2
    precision[:, :half, :half], precision[:, half:-1, half:-1] = paired(down * down), paired(right * right)
    precision[:, :half, half:-1] = precision[:, half:-1, :half] = paired(down * right)
    precision[:, -1] = precision[:, :, -1] = projected(growth)
    pull = projected(residual) + (precision @ distortions[..., None])[..., 0]
    return Evidence(precision.double(), pull.double())


def register(
    designs: Canvas, cells: Tensor, start: Tensor, mean: Tensor, factor: Tensor, blurs: list[float]
) -> tuple[Tensor, Evidence]:
    """The likeliest distortions under a Gaussian law, from `start`, in one step for each blur."""
    # Where distortion is large, the misfit is mostly distortion not yet found, and must not excuse itself as noise.
    error_length = max(_ERROR_LENGTH / (1 + (DistortionLaw(mean, factor).rms_displacement / 2) ** 2), _LEAST)
    distortions = start
    for blur in blurs:
        found = evidence(designs, cells, distortions.float(), blur, error_length)
        distortions, _ = found.posterior(mean, factor)
    return distortions, found
