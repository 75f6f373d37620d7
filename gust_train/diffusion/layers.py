"""The parts of a denoising block."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Conv2d):
    """A convolution that can carry a low-rank adapter (Hu et al., 2022) beside its own weights."""

    adapter_in: nn.Parameter | None
    adapter_out: nn.Parameter | None

    def __init__(self, inputs: int, outputs: int, size: int, *, stride: int = 1, zero: bool = False) -> None:
        super().__init__(inputs, outputs, size, stride, padding=(size - 1) // 2)
        assert self.bias is not None
        nn.init.normal_(self.weight, std=0 if zero else (inputs * size**2) ** -0.5)
        nn.init.zeros_(self.bias)
        self.register_parameter("adapter_in", None)
        self.register_parameter("adapter_out", None)

    def add_adapter(self, rank: int) -> None:
        fan_in = self.weight[0].numel()
        self.adapter_in = nn.Parameter(torch.randn(rank, fan_in) / math.sqrt(fan_in))
        self.adapter_out = nn.Parameter(torch.zeros(self.out_channels, rank))

    def forward(self, features: Tensor) -> Tensor:
        weight: Tensor = self.weight
        if self.adapter_in is not None and self.adapter_out is not None:
            weight = weight + (self.adapter_out @ self.adapter_in).view(weight.shape)
        return self._conv_forward(features, weight, self.bias)


class PixelNorm(nn.LayerNorm):
    """Normalises each position's channels. It looks at no other position, so tiles can be joined."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Attention(nn.Module):
    """Self-attention over all positions. It knows no position, so it works at any size."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = max(width // 32, 1)
        self.norm = PixelNorm(width)
        self.mix = Conv(width, 3 * width, 1)
        self.out = Conv(width, width, 1, zero=True)

    def forward(self, features: Tensor) -> Tensor:
        count, width, height, across = features.shape
        mixed = self.mix(self.norm(features)).permute(0, 2, 3, 1).reshape(count, height * across, 3, self.heads, -1)
        # The CPU's attention kernel is several times slower in bfloat16.
        with torch.autocast("cpu", enabled=False):
            heads = mixed.float() if mixed.is_cpu else mixed
            attended = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4).unbind())
        return features + self.out(attended.transpose(1, 2).reshape(count, height, across, width).permute(0, 3, 1, 2))


class Spade(nn.Module):
    """A scale and shift at every position, from features of the design (Park et al., 2019)."""

    def __init__(self, design_width: int, width: int, hidden: int) -> None:
        super().__init__()
        self.shared = nn.Sequential(Conv(design_width, hidden, 3), nn.ReLU()) if hidden else nn.Identity()
        inputs, size = (hidden, 3) if hidden else (design_width, 1)
        self.scale = Conv(inputs, width, size, zero=True)
        self.shift = Conv(inputs, width, size)

    def forward(self, design: Tensor) -> tuple[Tensor, Tensor]:
        shared = self.shared(design)
        return 1 + self.scale(shared), self.shift(shared)


class Embedding(nn.Sequential):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU())

    def forward(self, values: Tensor) -> Tensor:
        # In bfloat16, neighbouring noise levels and process codes would round to the same number.
        with torch.autocast(values.device.type, enabled=False):
            return super().forward(values.float())


def sinusoids(values: Tensor, count: int, lowest: float, highest: float) -> Tensor:
    """`(values, count)` sines and cosines, at angular frequencies spaced evenly in their logarithm."""
    frequencies = torch.linspace(math.log(lowest), math.log(highest), count // 2, device=values.device).exp()
    phases = values.float()[:, None] * frequencies
    return torch.cat([phases.sin(), phases.cos()], dim=1)
