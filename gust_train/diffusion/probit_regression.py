"""Penalised probit regression of a reshaping's weights, by Levenberg-Marquardt steps."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.reshaping import depth_and_steepness, terms
from gust_train.diffusion.surroundings import DIRECTED, ISOTROPIC, SIZE

UNITS = 12
_ITERATIONS, _RETRIES = 18, 8

# Weights are penalised in groups. Before `_DESIGNS`, the evidence settles how strongly (MacKay, 1992).
_LINEAR, _OUTER, _STEEPNESS, _DIRECTED_STEEPNESS, _DIRECTED_INNER, _DIRECTIONS = range(6)
_DESIGNS, _INNER, _FREE = range(_DIRECTIONS + 4, _DIRECTIONS + 7)
_FIRST_PRECISIONS = (0.3, 3, 30, 300, 90, 10, 10, 10, 10, 1, 3, 0.05)


@dataclass(frozen=True)
class ProbitRegression:
    """Each row is a pixel that was solid in a share of `counts` independent cells.

    `nuisances` are terms of the probit that the reshaping must not take up. The first `designs` of them are each
    design's own luck, scaled so that weights of about 1 are expected.
    """

    features: Tensor
    nuisances: Tensor
    designs: int
    shares: Tensor
    counts: Tensor

    def solve(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """The hidden layer and the readout, from a first hidden layer."""
        groups, precisions = self._groups(), torch.tensor(_FIRST_PRECISIONS).double()
        weights, damping = torch.zeros(len(groups)), 10.0
        _, first_hidden, _, strays = self._parts(weights)
        first_hidden.copy_(hidden)
        strays.fill_(-5)
        for iteration in range(_ITERATIONS):
            slope, information = self._scoring(weights)
            if iteration > 4 and iteration % 3 == 0:
                precisions[:_DESIGNS] = _evident_precisions(weights, information, groups, precisions)[:_DESIGNS]
            penalty = precisions[groups]
            before = self._cost(weights, penalty)
            for _ in range(_RETRIES):
                step = torch.linalg.solve(information + (penalty + damping).diag(), slope + penalty * weights).float()
                if self._cost(weights - step, penalty) < before:
                    weights, damping = weights - step, damping / 3
                    break
                damping = 5 * damping + 0.1
        readout, hidden, _, _ = self._parts(weights)
        return hidden, readout

    def _parts(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        readout, hidden, effects, strays = weights.split([2 * (SIZE + UNITS), SIZE * UNITS, self.nuisances.shape[1], 2])
        return readout.view(-1, 2), hidden.view(SIZE, UNITS), effects, strays

    def _groups(self) -> Tensor:
        directions = [_DIRECTIONS + index % 4 for index in range(DIRECTED)]
        shift = [_LINEAR] * ISOTROPIC + directions + [_FREE] + [_OUTER] * UNITS
        steepness = [_STEEPNESS] * ISOTROPIC + [_DIRECTED_STEEPNESS] * DIRECTED + [_FREE] + [_STEEPNESS] * UNITS
        inner = torch.tensor([_INNER] * ISOTROPIC + [_DIRECTED_INNER] * DIRECTED + [_INNER])
        rest = torch.tensor([_DESIGNS] * self.designs + [_FREE] * (self.nuisances.shape[1] - self.designs + 2))
        return torch.cat([torch.tensor([shift, steepness]).T.flatten(), inner.repeat_interleave(UNITS), rest])

    def _cost(self, weights: Tensor, penalty: Tensor) -> Tensor:
        readout, hidden, effects, strays = self._parts(weights)
        depth, steepness = depth_and_steepness(terms(self.features, hidden), readout)
        chances = _chances(depth * steepness + self.nuisances @ effects, strays)
        misfit = functional.binary_cross_entropy(chances.nan_to_num(0), self.shares, self.counts, reduction="none")
        return misfit.double().sum() + (penalty * weights**2).sum() / 2

    def _scoring(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The gradient of the misfit, and Fisher's information."""
        readout, hidden, effects, strays = self._parts(weights)
        inner, values = self.features @ hidden, terms(self.features, hidden)
        depth, steepness = depth_and_steepness(values, readout)
        probits, rates = depth * steepness + self.nuisances @ effects, strays.sigmoid() / 2
        by_output, gate = torch.stack([steepness, depth * steepness], dim=1), inner.sigmoid()
        by_inner = (by_output @ readout[SIZE:].T) * gate * (1 + inner * (1 - gate))
        of_probit = [values[:, :, None] * by_output[:, None], self.features[:, :, None] * by_inner[:, None]]
        # Cut off in the tails, where denormal numbers would make the products many times slower.
        density = (1 - rates.sum()) * torch.exp(-(probits**2) / 2) / math.sqrt(2 * math.pi) * (probits.abs() < 6)
        solid = torch.special.ndtr(probits)
        jacobian = torch.cat(
            [
                torch.cat([*(part.flatten(1) for part in of_probit), self.nuisances], dim=1) * density[:, None],
                torch.stack([1 - solid, -solid], dim=1) * rates * (1 - 2 * rates),
            ],
            dim=1,
        )
        chances = _chances(probits, strays)
        weight = self.counts / (chances * (1 - chances))
        slope = jacobian.T @ (weight * (chances - self.shares))
        jacobian = functional.hardshrink(jacobian * weight.sqrt()[:, None], 1e-12)
        return slope.double(), (jacobian.T @ jacobian).double()


def _chances(probits: Tensor, strays: Tensor) -> Tensor:
    """Stray material and holes can be anywhere, each at a rate of its own, and must not move the edge."""
    rates = strays.sigmoid() / 2
    return (rates[0] + (1 - rates.sum()) * torch.special.ndtr(probits)).clamp(1e-6, 1 - 1e-6)


def _evident_precisions(weights: Tensor, information: Tensor, groups: Tensor, precisions: Tensor) -> Tensor:
    penalty = precisions[groups]
    determined = 1 - penalty * torch.linalg.inv(information + penalty.diag()).diagonal()
    count, squares = (
        torch.zeros_like(precisions).index_add(0, groups, each.double()) for each in (determined, weights**2)
    )
    return ((count + 0.01) / (squares + 1e-6)).clamp(0.05, 1e4)
