"""The default objective: Gaussian diffusion of pixels that are -1 or 1, learned as logits.

The noisy cell is `z = s x + noise`, where the signal `s` is the reciprocal of the usual noise level. A pixel's
own value adds exactly `s z` to half its log-odds of being solid, so the network predicts only the `context`: the
half log-odds given the design and all other pixels. The denoised pixel is `tanh(context + s z)`.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from gust_train.diffusion.denoiser import UNTRIMMED, Batch, Denoiser, Trim
from gust_train.diffusion.layers import Embedding, Modulation, sinusoids
from gust_train.diffusion.samplers import probability_flow, signal_levels
from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.unet import UNet
from gust_train.randomness import Streams, normal_quantile
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import per_cell, window_blur

_BLURS = (1.5, 3.0, 6.0)
_MEDIAN_SIGNAL, _SIGNAL_RANGE = 0.4, (0.015, 3.0)
_MARGINAL_WEIGHT = 0.3


def design_channels(designs: Canvas) -> Tensor:
    """`(cells, 5, H, W)`: the field near and far from the edge, and blurs that see beyond the window."""
    field = designs.window(designs.field)
    solid = 2 * designs.occupancy() - 1
    blurred = [window_blur(solid, sigma, designs.margin) for sigma in _BLURS]
    return torch.stack([torch.tanh(field), field.clamp(-10, 10) / 4, *blurred], dim=1)


def _near_edge(context: Tensor) -> Tensor:
    """From 1 beside a likely edge to 0 in the bulk, where sharpening would do away with the smallest pores."""
    with torch.autocast(context.device.type, enabled=False):
        return (4 * (1 - window_blur(context.sign(), 1.0).abs())).clamp_max_(1)


@dataclass(frozen=True)
class Expectation:
    """All that follows from the design and the process before any noise is seen."""

    context: Tensor
    mean: Tensor
    spread: Tensor
    modulations: list[Modulation]
    codes: Tensor


class LogitDenoiser(Denoiser):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.code = nn.Parameter(torch.zeros(architecture.code_size))
        if architecture.views > 1:
            self.view_codes = nn.Parameter(torch.zeros(architecture.views - 1, architecture.code_size))
        self.code_embedding = Embedding(architecture.code_size, architecture.embedding)
        self.noise_embedding = Embedding(architecture.code_size + 16, architecture.embedding)
        self.design_net = UNet(architecture, 2 + len(_BLURS), 2)
        self.noise_net = UNet(architecture, 4, 2, architecture.widths)

    def expect(self, channels: Tensor, codes: Tensor | None = None) -> Expectation:
        codes = 3 * (self.code[None] if codes is None else codes)
        output, features = self.design_net(channels, self.code_embedding(codes))
        # An edge's position and its sharpness are predicted apart, as processes set them apart.
        depth = 4 * torch.tanh(channels[:, 1]) + output[:, 0]
        context = depth * functional.softplus(1 + output[:, 1])
        mean = torch.tanh(context.detach())
        spread = (1.001 - mean**2).sqrt()
        return Expectation(context, mean, spread, self.noise_net.modulations(features), codes)

    def context(self, expected: Expectation, noisy: Tensor, signal: Tensor) -> Tensor:
        """`signal` has one value for each cell, or one for all."""
        level = per_cell(signal)
        surprise = (noisy - level * expected.mean) * (1 + level**2 / 2).rsqrt()
        revision = torch.tanh(expected.context.detach() + level * noisy) - expected.mean
        inputs = [surprise, 2 * surprise * expected.spread, revision * (2 + 1 / level), expected.mean]
        levels = sinusoids(signal.log(), 16, 0.25, 4).expand(len(expected.codes), -1)
        described = torch.cat([expected.codes, levels], dim=1)
        output, _ = self.noise_net(torch.stack(inputs, dim=1), self.noise_embedding(described), expected.modulations)
        # With no signal there is nothing to add to the expectation.
        gain = level * (level**2 + 0.1).rsqrt()
        return expected.context + gain * (output[:, 0] + output[:, 1] * torch.tanh(expected.context / 4) * 2)

    def forward(self, channels: Tensor, codes: Tensor, cells: Tensor, noise: Tensor, signal: Tensor) -> Tensor:
        """Each pixel's cross-entropy. It is a proper score, so rare defects keep their rate."""
        expected = self.expect(channels, codes)
        noisy = per_cell(signal) * cells + noise
        posterior = self.context(expected, noisy, signal) + per_cell(signal) * noisy
        denoising = functional.softplus(-2 * cells * posterior)
        marginal = functional.softplus(-2 * cells * expected.context)
        return 10 * (denoising + _MARGINAL_WEIGHT * marginal)

    def loss(self, batch: Batch, streams: Streams) -> Tensor:
        count = len(streams)
        # One level from each stratum of a log-normal law, which steadies the gradient.
        first, whole = batch.place or (0, count)
        strata = (torch.arange(first, first + count, device=self.code.device) + streams.uniform("signal")) / whole
        signal = (_MEDIAN_SIGNAL * normal_quantile(strata).exp()).clamp(*_SIGNAL_RANGE)
        codes = self.code.expand(count, -1) if batch.codes is None else batch.codes
        if batch.views is not None:
            codes = codes + functional.pad(self.view_codes, (0, 0, 1, 0))[batch.views]
        noise = streams.normal("noise", *batch.designs.shape)
        with torch.autocast(signal.device.type, enabled=False):
            channels = design_channels(batch.designs)
        return batch.trusted(self(channels, codes, 2 * batch.cells.float() - 1, noise, signal)).mean()

    def sample(
        self, designs: Canvas, streams: Streams, evaluations: int, codes: Tensor | None = None, trim: Trim = UNTRIMMED
    ) -> Tensor:
        with torch.autocast(self.code.device.type, enabled=False):
            channels = design_channels(designs)
        expected = self.expect(channels, codes)
        # Only where the phase was all but certain, which leaves the ordinary scatter of edges as it was learned.
        boldness = (trim.boldness - 1) * expected.mean**2

        def trimmed(noisy: Tensor, signal: float) -> Tensor:
            context = self.context(expected, noisy, noisy.new_full((1,), signal))
            # Weak signals settle a cell's large features, and strong ones its edges.
            strength = min(max((signal - 0.2) / 0.7, 0), 1)
            context = context + (1 - strength) * boldness * (context - expected.context)
            return context * (1 + (trim.sharpness - 1) * strength * _near_edge(context))

        return probability_flow(
            trimmed,
            expected.context,
            streams.normal("noise", *designs.shape),
            signal_levels(evaluations - 1),
        )
