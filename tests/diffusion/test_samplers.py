from itertools import product

import numpy as np
import pytest
import torch

from gust_train.diffusion.noise import SIGNAL_SHARES
from gust_train.diffusion.samplers import ancestral, probability_flow, signal_levels

from .tiny import streams_for

STATES = torch.tensor(list(product((-1.0, 1.0), repeat=4)))
CHAIN = torch.softmax(0.7 * (STATES[:, 1:] * STATES[:, :-1]).sum(1) + 0.3 * STATES[:, 0], 0)


def quantiles(count):
    return torch.special.ndtri((torch.arange(count) + 0.5) / count)


def flow_of(law, noise, levels):
    """Samples of a law over `STATES`, through its exact context."""

    def context_at(noisy, signal):
        weights = torch.softmax(law.double().log() + signal * noisy.double() @ STATES.double().T, 1)
        solid, void = (weights @ (sign * STATES > 0).double() for sign in (1, -1))
        return ((solid / void).log() / 2 - signal * noisy).float()

    return probability_flow(context_at, context_at(noise, 0), noise, signal_levels(levels))


def shares_of(samples):
    return np.bincount((samples.long() * torch.tensor([8, 4, 2, 1])).sum(1), minlength=16) / len(samples)


@pytest.mark.parametrize("levels", [1, 5, 20])
@pytest.mark.parametrize("solid", [0.001, 0.1, 0.5, 0.8])
def test_flow_keeps_the_quantile_of_an_independent_pixel(solid, levels):
    noise = quantiles(10_000)
    context = torch.full_like(noise, solid).logit() / 2
    samples = probability_flow(lambda noisy, signal: context, context, noise, signal_levels(levels))
    assert (samples != (torch.special.ndtr(noise) > 1 - solid)).float().mean() < 0.001


def test_flow_leaves_certain_pixels_certain():
    context = torch.tensor([-1e4, -30, 30, 1e4])[:, None].expand(4, 2)
    noise = torch.tensor([-5.3, 5.3]).expand(4, 2)
    assert torch.equal(probability_flow(lambda noisy, signal: context, context, noise, signal_levels(5)), context > 0)


def test_flow_converges_to_a_correlated_law():
    noise = streams_for(10_000).normal("noise", 4)
    limit = flow_of(CHAIN, noise, 40)
    samples = {levels: flow_of(CHAIN, noise, levels) for levels in (2, 5, 10)}
    errors = [(each != limit).any(1).float().mean() for each in samples.values()]
    assert errors[0] > 3 * errors[1] > 9 * errors[2]
    for each in (limit, samples[5]):
        assert abs(shares_of(each) - CHAIN.numpy()).sum() / 2 < 0.025


@pytest.mark.parametrize("levels", [5, 15])
def test_flow_keeps_a_defect_of_one_in_ten_whole_and_at_its_rate(levels):
    law = torch.tensor([0.1, *[1e-5] * 14, 0.9])
    shares = shares_of(flow_of(law, streams_for(10_000).normal("noise", 4), levels))
    assert shares[0] == pytest.approx(0.1, abs=0.01)
    assert shares[1:-1].sum() < 0.005


def ancestral_of(posterior_mean, stride):
    shares, streams = SIGNAL_SHARES.flip(0)[::stride].tolist(), streams_for(1)

    def noise_at(noisy, step):
        return (noisy - shares[step] ** 0.5 * posterior_mean(noisy, shares[step])) / (1 - shares[step]) ** 0.5

    return ancestral(noise_at, lambda step: streams.normal(str(step), 10_000), shares)


def test_ancestral_sampling_converges_to_a_gaussian():
    mean, variance = 0.2, 0.04

    def posterior_mean(noisy, share):
        return mean + share**0.5 * variance / (share * variance + 1 - share) * (noisy - share**0.5 * mean)

    coarse, fine = (ancestral_of(posterior_mean, stride) for stride in (37, 1))
    assert [coarse.mean().item(), fine.mean().item()] == pytest.approx([mean, mean], abs=0.006)
    assert coarse.std() < fine.std()
    assert fine.std().item() == pytest.approx(variance**0.5, rel=0.04)


def test_ancestral_sampling_keeps_the_rate_of_two_points():
    samples = ancestral_of(lambda noisy, share: torch.tanh(np.log(1 / 9) / 2 + share**0.5 * noisy / (1 - share)), 9)
    np.testing.assert_allclose(samples.abs(), 1, atol=1e-4)
    assert (samples > 0).float().mean().item() == pytest.approx(0.1, abs=0.01)
