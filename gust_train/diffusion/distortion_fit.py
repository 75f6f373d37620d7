"""Fitting the law of distortions to cells, by maximum marginal likelihood."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gust_train.diffusion.distortion import ORDERS, SIZE, DistortionLaw
from gust_train.diffusion.distortion_kernels import covariance_factor, kernels
from gust_train.diffusion.keeping import FORGETFUL, Keeper
from gust_train.diffusion.registration import Evidence, register, wrong_pixels
from gust_train.diffusion.reshaping import Reshaping
from gust_train.geometry.cellset import CellSet
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.threads import side_by_side

_MOST_CELLS, _SCOUTS, _BATCH, _KEPT_AT_ONCE = 1024, 128, 32, 256
_DRAWS, _RESTARTS = 4, 5
_COARSE_TO_FINE = [5, 5, 4, 4, 3, 3, 2, 2, 2, 1.5, 1.5, 1, 1, 1]
# The constant and linear terms of both displacements, and the growth.
_WITH_MEANS = [axis * ORDERS**2 + term for axis in (0, 1) for term in (0, 1, ORDERS)] + [SIZE - 1]


@dataclass(frozen=True)
class _Pairs:
    """Cells with their designs, worked through in batches that fit the cache."""

    designs: Canvas
    design: Tensor
    cells: Tensor
    streams: Streams

    def __getitem__(self, chosen: Tensor) -> "_Pairs":
        return _Pairs(self.designs, self.design[chosen], self.cells[chosen], self.streams[chosen])

    def batches(self) -> list[Tensor]:
        return list(torch.arange(len(self.cells)).split(_BATCH))

    def register(self, start: Tensor, means: Tensor, factor: Tensor, blurs: list[float]) -> tuple[Tensor, Evidence]:
        def registered(part: Tensor) -> tuple[Tensor, Evidence]:
            designs = self.designs[self.design[part]]
            return register(designs, self.cells[part].float(), start[part], means[part], factor, blurs)

        parts = side_by_side(registered, self.batches())
        precision, pull = zip(*((found.precision, found.pull) for _, found in parts), strict=True)
        return torch.cat([best for best, _ in parts]), Evidence(torch.cat(precision), torch.cat(pull))

    def likeliest(self, start: Tensor, means: Tensor, factor: Tensor, blurs: list[float], keep: Keeper) -> Tensor:
        def found(part: Tensor) -> Tensor:
            return self[part].register(start[part], means[part], factor, blurs)[0]

        parts = torch.arange(len(self.cells)).split(_KEPT_AT_ONCE)
        return torch.cat([keep(str(index), partial(found, part)) for index, part in enumerate(parts)])

    def wrong(self, distortions: Tensor) -> Tensor:
        return torch.cat(
            [
                wrong_pixels(self.designs[self.design[part]], self.cells[part], distortions[part].float())
                for part in self.batches()
            ]
        )


def _search(pairs: _Pairs, means: Tensor, factor: Tensor, keep: Keeper) -> Tensor:
    """Register from no distortion. A poor fit may have locked onto the wrong strut, so it gets other starts."""
    reach = DistortionLaw(means[0], factor).rms_displacement
    if reach < 1:
        return pairs.likeliest(means, means, factor, [2, 1.5, 1], keep)
    blurs = [blur * max(pairs.designs.shape[0] / 64, 1) for blur in _COARSE_TO_FINE[:-1]] + _COARSE_TO_FINE[-1:]
    best = pairs.likeliest(means, means, factor, blurs, keep)
    wrong = pairs.wrong(best)
    for restart in range(_RESTARTS):
        # A cell that is far worse than the best of its design is a failure, not a rough process.
        least = wrong.new_zeros(len(pairs.designs.field)).scatter_reduce(
            0, pairs.design, wrong, "amin", include_self=False
        )
        poor = (wrong > 2 * least[pairs.design] + 0.02 * pairs.cells[0].numel()).nonzero()[:, 0]
        if not len(poor):
            break
        nudge = pairs.streams[poor].normal(f"start {restart}", SIZE).double() @ factor.T
        other = pairs[poor].likeliest(
            best[poor] + 0.6 * nudge, means[poor], factor, blurs[3:], keep.within(f"restart-{restart}")
        )
        other_wrong = pairs[poor].wrong(other)
        better = other_wrong < 0.95 * wrong[poor]
        best[poor[better]], wrong[poor[better]] = other[better], other_wrong[better]
    return best


def _marginal(found: Evidence, means: Tensor, covariance: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """With their own distortions integrated out: these cells' summed information on the mean, and each one's score."""
    precision = found.precision[cells]
    surprise = found.pull[cells, :, None] - precision @ means[cells, :, None]
    solved = torch.linalg.solve(torch.eye(SIZE) + precision @ covariance, torch.cat([precision, surprise], dim=2))
    return solved[..., :-1].sum(0), solved[..., -1]


def _refit(found: Evidence, means: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Scoring steps for the means, and multiplicative ones for the weights, which keep them positive."""
    for _ in range(10):
        factor = covariance_factor(weights)
        parts = side_by_side(
            partial(_marginal, found, means, factor @ factor.T), torch.arange(len(means)).split(_BATCH)
        )
        total, score = torch.stack([each for each, _ in parts]).sum(0), torch.cat([each for _, each in parts])
        seen, expected = ((kernels() * moment).sum((1, 2)) for moment in (score.T @ score, total))
        # The kinds overlap, so plain steps creep.
        weights = (weights * (seen / expected.clamp_min(1e-12)).pow(1.5).clamp(0.01, 100)).clamp(1e-5, 1e3)
        step = torch.zeros(SIZE).double()
        step[_WITH_MEANS] = torch.linalg.solve(
            total[_WITH_MEANS][:, _WITH_MEANS] + torch.eye(len(_WITH_MEANS)), score.sum(0)[_WITH_MEANS]
        )
        means = means + step
    return means, weights


def _posterior_draws(pairs: _Pairs, best: Tensor, spread: Tensor) -> Tensor:
    """The Gaussian posterior cannot tell that a draw pulls a strut into an empty corner. Such draws are reined in."""
    allowed = 1.5 * pairs.wrong(best) + 0.01 * pairs.cells[0].numel()
    draws = []
    for draw in range(_DRAWS):
        offset = (spread @ pairs.streams.normal(f"posterior {draw}", SIZE, 1).double())[..., 0]
        for _ in range(3):
            offset[pairs.wrong(best + offset) > allowed] /= 2
        draws.append(best + offset)
    return torch.stack(draws, dim=1)


def fit_distortion(
    cells: CellSet, seed: int, reshaping: Reshaping | None = None, keep: Keeper = FORGETFUL
) -> tuple[DistortionLaw, Tensor]:
    """The law, and for each cell a few draws `(cells, draws, SIZE)` of its own distortion.

    Draws, not the likeliest distortions: those take up part of the local noise, which the law leaves out and
    the network would then never see.
    """
    device, count = torch.device("cpu"), len(cells.fabricated)
    streams = Streams.named([f"registration {seed}"], device).at(torch.arange(count))
    weights = torch.full((len(kernels()),), 0.5 * (cells.shape[0] / 64) ** 2).double()
    mean, draws = torch.zeros(SIZE).double(), torch.empty(count, _DRAWS, SIZE)
    shuffled = np.random.default_rng(seed).permutation(len(cells.nominal))[cells.design]
    # The law comes from the first thousand cells. The others are only registered under it.
    for index, part in enumerate(torch.from_numpy(shuffled).argsort(stable=True).split(_MOST_CELLS)):
        chosen, design = torch.from_numpy(cells.design)[part].unique(return_inverse=True)
        designs = Canvas.around(cells.nominal[chosen.numpy()], device)
        designs = designs if reshaping is None else reshaping.applied(designs)
        pairs, means = (
            _Pairs(designs, design, torch.from_numpy(cells.fabricated)[part], streams[part]),
            mean.repeat(len(part), 1),
        )
        if not index:
            # A first look at a few cells says how far to search in all.
            scouts = torch.linspace(0, len(part) - 1, min(len(part), _SCOUTS)).long()
            found = _registered(pairs[scouts], means[scouts], weights, keep.within("scouts"))
            scouted, weights = _refit(found, means[scouts], weights)
            means[:] = scouted.mean(0)
        found = _registered(pairs, means, weights, keep.within(str(index)))
        means, refitted = _refit(found, means, weights)
        if not index:
            weights, mean = refitted, means.mean(0)
        draws[part] = _posterior_draws(pairs, *found.posterior(means, covariance_factor(weights))).float()
    return DistortionLaw(mean.float(), covariance_factor(weights).float().contiguous()), draws


def _registered(pairs: _Pairs, means: Tensor, weights: Tensor, keep: Keeper) -> Evidence:
    factor = covariance_factor(weights)
    return pairs.register(_search(pairs, means, factor, keep), means, factor, [1])[1]
