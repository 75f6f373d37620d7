"""Fitting the law of distortions to cells, by maximum marginal likelihood."""

import numpy as np
import torch
from torch import Tensor

from gust_train.diffusion.distortion import ORDERS, SIZE, DistortionLaw, legendre
from gust_train.diffusion.registration import Evidence, register
from gust_train.geometry.cellset import CellSet
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.warps import bernstein

_MOST_CELLS = 1024
_BATCH = 64
_DRAWS = 4
_RESTARTS = 6
_COARSE_TO_FINE = [6, 6, 6, 4, 4, 4, 3, 3, 2, 2, 1.5, 1.5, 1, 1]
_FINE = [2, 1.5, 1, 1]
# The constant and linear terms of both displacements.
_AFFINE = [axis * ORDERS**2 + term for axis in (0, 1) for term in (0, 1, ORDERS)]


def _kernels() -> Tensor:
    """`(kinds, SIZE, SIZE)` covariances of unit trace. A few weights for these are far easier to fit than a matrix."""
    positions = torch.arange(64.0).double()
    onto = torch.linalg.pinv(legendre(positions, 64))
    lines = [torch.exp(-0.5 * ((positions[:, None] - positions) / length) ** 2) for length in (8, 14, 28, 1e4)]
    lines += [bernstein(positions, 64, points) @ bernstein(positions, 64, points).T for points in (2, 4, 6)]
    kernels = []
    for line in lines:
        short = (onto @ line @ onto.T).contiguous()
        plane, nothing = torch.kron(short, short), torch.zeros(ORDERS**2, ORDERS**2)
        kernels += [torch.block_diag(*parts, torch.zeros(1)) for parts in ((plane, nothing), (nothing, plane))]
    turn, scale, growth = torch.zeros(3, SIZE).double()
    turn[1], turn[ORDERS**2 + ORDERS], scale[ORDERS], scale[ORDERS**2 + 1], growth[-1] = 1, -1, 1, 1, 1
    stacked = torch.stack(kernels + [torch.outer(mode, mode) for mode in (turn, scale, growth)])
    return stacked / stacked.diagonal(dim1=1, dim2=2).sum(1)[:, None, None]


def _factor(weights: Tensor, kernels: Tensor) -> Tensor:
    return torch.linalg.cholesky(torch.tensordot(weights, kernels, 1) + 1e-8 * torch.eye(SIZE))


def _register_all(
    designs: Canvas,
    design: Tensor,
    cells: Tensor,
    start: Tensor,
    means: Tensor,
    factor: Tensor,
    blurs: list[float],
) -> tuple[Tensor, Evidence]:
    parts = [
        register(designs[design[part]], cells[part].float(), start[part], means[part], factor, blurs)
        for part in torch.arange(len(cells)).split(_BATCH)
    ]
    precision, pull, misfit = zip(*((found.precision, found.pull, found.misfit) for _, found in parts), strict=True)
    return torch.cat([best for best, _ in parts]), Evidence(torch.cat(precision), torch.cat(pull), torch.cat(misfit))


def _search(designs: Canvas, design: Tensor, cells: Tensor, means: Tensor, factor: Tensor, streams: Streams) -> Tensor:
    """Register from no distortion. A poor fit may have locked onto the wrong strut, so it gets other starts."""
    blurs = [blur * max(designs.shape[0] / 64, 1) for blur in _COARSE_TO_FINE]
    best, found = _register_all(designs, design, cells, means, means, factor, blurs)
    misfit = found.misfit
    for restart in range(_RESTARTS):
        # A cell that is far worse than the best of its design is a failure, not a rough process.
        usual = misfit.new_zeros(len(designs.field)).scatter_reduce(0, design, misfit, "amin", include_self=False)
        poor = (misfit > 2 * usual[design] + 0.3).nonzero()[:, 0]
        if not len(poor):
            break
        start = means[poor] + 0.7 * streams[poor].normal(f"start {restart}", SIZE).double() @ factor.T
        other, found = _register_all(designs, design[poor], cells[poor], start, means[poor], factor, blurs[3:])
        better = found.misfit < 0.9 * misfit[poor]
        best[poor[better]], misfit[poor[better]] = other[better], found.misfit[better]
    return best


def _refit(found: Evidence, design: Tensor, means: Tensor, weights: Tensor, kernels: Tensor) -> tuple[Tensor, Tensor]:
    """Scoring steps for the means, and multiplicative ones for the weights (Zhou et al., 2019), which stay positive."""
    for _ in range(8):
        _, spread = found.posterior(means, _factor(weights, kernels))
        kept = torch.eye(SIZE) - found.precision @ spread @ spread.mT
        information = kept @ found.precision
        score = (kept @ (found.pull[..., None] - found.precision @ means[..., None]))[..., 0]
        total = information.sum(0)
        seen, expected = ((kernels * moment).sum((1, 2)) for moment in (score.T @ score, total))
        weights = (weights * (seen / expected.clamp_min(1e-12)).clamp(0.01, 100) ** 0.75).clamp_min(1e-7)
        step = torch.zeros_like(means)
        affine = total[_AFFINE][:, _AFFINE] + torch.eye(len(_AFFINE))
        step[:, _AFFINE] = torch.linalg.solve(affine, score.sum(0)[_AFFINE])
        # Mean growth depends on the design in ways that the network learns, so each design has its own.
        sums = torch.stack([score[:, -1], information[:, -1, -1]], dim=1)
        sums = sums.new_zeros(int(design.max()) + 1, 2).index_add(0, design, sums)
        step[:, -1] = (sums[:, 0] / (sums[:, 1] + 1))[design]
        means = means + step
    return means, weights


def fit_distortion(cells: CellSet, seed: int) -> tuple[DistortionLaw, Tensor]:
    """The law, and for each cell a few draws `(cells, draws, SIZE)` of its own distortion.

    Draws, not the likeliest distortions: those take up part of the local noise, which the law leaves out and
    the network would then never see.
    """
    device = torch.device("cpu")
    streams = Streams.named([f"registration {seed}"], device).at(torch.arange(len(cells.fabricated)))
    kernels = _kernels()
    weights = torch.full((len(kernels),), 0.5 * (cells.shape[0] / 64) ** 2).double()
    draws = torch.empty(len(cells.fabricated), _DRAWS, SIZE)
    mean = torch.zeros(SIZE).double()
    order = torch.from_numpy(np.random.default_rng(seed).permutation(len(cells.nominal))[cells.design]).argsort(
        stable=True
    )
    for index, part in enumerate(order.split(_MOST_CELLS)):
        chosen, design = torch.from_numpy(cells.design)[part].unique(return_inverse=True)
        designs, pixels = (
            Canvas.around(cells.nominal[chosen.numpy()], device),
            torch.from_numpy(cells.fabricated)[part],
        )
        means = mean.expand(len(part), -1)
        for _ in range(2):
            factor = _factor(weights, kernels)
            best = _search(designs, design, pixels, means, factor, streams[part])
            _, found = _register_all(designs, design, pixels, best, means, factor, _FINE[-1:])
            means, refitted = _refit(found, design, means, weights, kernels)
            if not index:
                weights, mean = refitted, torch.cat([means[0, :-1], mean[-1:]])
        best, spread = found.posterior(means, _factor(weights, kernels))
        best[:, -1] -= means[:, -1]
        draws[part] = (best[:, None] + streams[part].normal("posterior", _DRAWS, SIZE).double() @ spread.mT).float()
    return DistortionLaw(mean.float(), _factor(weights, kernels).float().contiguous()), draws
