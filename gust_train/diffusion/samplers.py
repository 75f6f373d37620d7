"""Samplers: plain functions of a denoiser and its noise levels."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

_LONGEST_SUBSTEP = 0.2


def signal_levels(count: int) -> list[float]:
    """Where to evaluate the network.

    Defects form at signals of about 0.3 to 0.8, and a long step there overshoots and makes too many. So a few
    levels stop early, where little is left to decide, and only more of them reach further.
    """
    strongest = min(1.35 * (count / 5) ** 0.45, 2.5)
    return (strongest * (np.arange(1, count + 1) / count) ** 1.25).tolist()


def _advance(noisy: Tensor, start: float, stop: float, context: Tensor, slope: Tensor) -> Tensor:
    """Solve `dz/ds = tanh(context + slope (s - start) + s z)` pixel by pixel, by the midpoint rule."""
    substeps = math.ceil((stop - start) / _LONGEST_SUBSTEP)
    step = (stop - start) / substeps
    log_odds = 2 * context

    def moved(length: float, state: Tensor, offset: float) -> Tensor:
        # `tanh(x)` is `2 sigmoid(2 x) - 1`, which a CPU computes faster.
        chance = log_odds.add(slope, alpha=2 * offset).add_(state, alpha=2 * (start + offset)).sigmoid_()
        return noisy.add(chance.sub_(0.5), alpha=2 * length)

    for substep in range(substeps):
        noisy = moved(step, moved(step / 2, noisy, substep * step), (substep + 0.5) * step)
    return noisy


def probability_flow(
    context_at: Callable[[Tensor, float], Tensor], context: Tensor, noise: Tensor, signals: Sequence[float]
) -> Tensor:
    """Carry noise to binary pixels along the probability-flow ODE (Song et al., 2021), from zero signal.

    `context` holds the half log-odds at zero signal. Only the context is extrapolated between evaluations: the
    stiff part, each pixel's pull toward -1 or 1, needs no network. Each evaluation also corrects the step to it.
    """
    noisy, signal, slope = noise, 0.0, torch.zeros_like(noise)
    for following in signals:
        reached = context_at(_advance(noisy, signal, following, context, slope), following)
        slope = (reached - context) / (following - signal)
        noisy, signal, context = _advance(noisy, signal, following, context, slope), following, reached
    # Under a fixed context the flow keeps each pixel's quantile, so the rest of the way has a closed form.
    solid_above = torch.sigmoid(2 * context) * torch.special.ndtr(noisy - signal)
    void_below = torch.sigmoid(-2 * context) * torch.special.ndtr(-noisy - signal)
    return solid_above > void_below


def ancestral(
    noise_at: Callable[[Tensor, int], Tensor], fresh_noise: Callable[[int], Tensor], shares: Sequence[float]
) -> Tensor:
    """DDPM sampling (Ho et al., 2020) of values from -1 to 1, through rising shares of signal variance."""
    noisy = fresh_noise(0)
    for step, (share, following) in enumerate(zip(shares, [*shares[1:], 1.0], strict=True)):
        clean = ((noisy - math.sqrt(1 - share) * noise_at(noisy, step)) / math.sqrt(share)).clamp(-1, 1)
        kept = share / following
        mean = (math.sqrt(following) * (1 - kept) * clean + math.sqrt(kept) * (1 - following) * noisy) / (1 - share)
        noisy = mean + math.sqrt((1 - kept) * (1 - following) / (1 - share)) * fresh_noise(step + 1)
    return noisy
