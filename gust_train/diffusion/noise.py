"""The paper's objective: predict the noise in a DDPM of 1,000 linear steps, by absolute error."""

import torch
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.denoiser import UNTRIMMED, Batch, Denoiser, Trim
from gust_train.diffusion.layers import Embedding, Modulation, sinusoids
from gust_train.diffusion.samplers import ancestral
from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.unet import UNet
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import per_cell

TIMESTEPS = 1000
# The share of the signal's variance left after each step, with the end points of Ho et al. (2020).
SIGNAL_SHARES = torch.cumprod(1 - torch.linspace(1e-4, 0.02, TIMESTEPS, dtype=torch.float64), 0)


class NoiseDenoiser(Denoiser):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.time_embedding = Embedding(architecture.embedding, architecture.embedding)
        self.noise_net = UNet(architecture, 2, 1, [1] * len(architecture.widths))

    def _modulations(self, design: Tensor) -> list[Modulation]:
        sides = (self.architecture.fold << level for level in range(len(self.architecture.widths)))
        return self.noise_net.modulations([functional.avg_pool2d(design[:, None], side) for side in sides])

    def forward(self, noisy: Tensor, design: Tensor, time: Tensor, modulations: list[Modulation]) -> Tensor:
        embedding = self.time_embedding(sinusoids(time, self.architecture.embedding, 1e-4, 1))
        return self.noise_net(torch.stack([noisy, design], dim=1), embedding, modulations)[0][:, 0]

    def loss(self, batch: Batch, streams: Streams) -> Tensor:
        design = 2 * batch.designs.cells().float() - 1
        time, noise = streams.integers("time", TIMESTEPS), streams.normal("noise", *batch.designs.shape)
        share = per_cell(SIGNAL_SHARES.float().to(design.device)[time])
        noisy = share.sqrt() * (2 * batch.cells.float() - 1) + (1 - share).sqrt() * noise
        return functional.l1_loss(self(noisy, design, time, self._modulations(design)), noise)

    def sample(
        self, designs: Canvas, streams: Streams, evaluations: int, codes: Tensor | None = None, trim: Trim = UNTRIMMED
    ) -> Tensor:
        design = 2 * designs.cells().float() - 1
        modulations = self._modulations(design)
        times = torch.linspace(TIMESTEPS - 1, 0, evaluations).round().long().tolist()
        cells = ancestral(
            lambda noisy, step: self(noisy, design, noisy.new_full((1,), times[step]), modulations),
            lambda step: streams.normal(f"noise {step}", *designs.shape),
            SIGNAL_SHARES[times].tolist(),
        )
        return cells > 0
