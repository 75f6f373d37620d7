"""The parts of a denoising block."""

import math
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

from gust_train.diffusion.kernels.convolving import Arranged, arranged
from gust_train.diffusion.kernels.modulating import modulation
from gust_train.diffusion.kernels.products import PANEL
from gust_train.diffusion.kernels.tensors import suit_kernels

Modulation = tuple[Tensor, Tensor]
# Apart from the layers, so that their copies and pickles carry none.
_kept: WeakKeyDictionary[nn.Module, tuple[object, Arranged]] = WeakKeyDictionary()


class Conv(nn.Conv2d):
    """A convolution that can carry a low-rank adapter (Hu et al., 2022) beside its own weights.

    With `unfold`, its outputs become squares of so many pixels a side, as in `pixel_shuffle`.
    """

    adapter_in: nn.Parameter | None
    adapter_out: nn.Parameter | None
    bias: nn.Parameter

    def __init__(
        self, inputs: int, outputs: int, size: int, *, stride: int = 1, unfold: int = 1, zero: bool = False
    ) -> None:
        super().__init__(inputs, outputs * unfold**2, size, stride, padding=(size - 1) // 2)
        nn.init.normal_(self.weight, std=0 if zero else (inputs * size**2) ** -0.5)
        nn.init.zeros_(self.bias)
        self.unfold = unfold
        self.register_parameter("adapter_in", None)
        self.register_parameter("adapter_out", None)

    def add_adapter(self, rank: int) -> None:
        fan_in = self.weight[0].numel()
        self.adapter_in = nn.Parameter(torch.randn(rank, fan_in) / math.sqrt(fan_in))
        self.adapter_out = nn.Parameter(torch.zeros(self.out_channels, rank))

    def forward(self, features: Tensor, *, activates: bool = False, added: Tensor | None = None) -> Tensor:
        """The convolution of the features, or of their SiLU, plus `added`."""
        if suit_kernels(features):
            return self._for_kernels().convolved(features, activates, added)
        result = self._conv_forward(functional.silu(features) if activates else features, self._weight(), self.bias)
        result = functional.pixel_shuffle(result, self.unfold) if self.unfold > 1 else result
        return result if added is None else result + added

    def _weight(self) -> Tensor:
        if self.adapter_in is None or self.adapter_out is None:
            return self.weight
        return self.weight + (self.adapter_out @ self.adapter_in).view(self.weight.shape)

    def _for_kernels(self) -> Arranged:
        """Kept while the layer is frozen and unchanged. Fused optimizers change a weight without counting a version."""
        own = [each for each in self._parameters.values() if each is not None]
        if any(each.requires_grad or each.is_inference() for each in own):
            _kept.pop(self, None)
            return arranged(self._weight(), self.bias, self.unfold)
        state, kept = [(each.data_ptr(), each._version) for each in own], _kept.get(self)
        if kept is None or kept[0] != state:
            with torch.inference_mode(False):
                kept = _kept[self] = state, arranged(self._weight(), self.bias, self.unfold)
        return kept[1]


class PixelNorm(nn.LayerNorm):
    """Normalises each position's channels. It looks at no other position, so tiles can be joined."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def modulated(features: Tensor, norm: nn.Module, gains: Tensor, shifts: Tensor, local: Modulation | None) -> Tensor:
    """The SiLU of features that are normalised, scaled and shifted by cell, and then again by position."""
    if isinstance(norm, PixelNorm) and suit_kernels(features) and features.shape[1] % PANEL == 0:
        return modulation(features, gains, shifts, *local or ())
    features = torch.addcmul(shifts[:, :, None, None], norm(features), gains[:, :, None, None])
    return functional.silu(features if local is None else torch.addcmul(local[1], features, local[0]))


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
        attended = functional.scaled_dot_product_attention(*mixed.permute(2, 0, 3, 1, 4).unbind())
        attended = attended.transpose(1, 2).reshape(count, height, across, width).permute(0, 3, 1, 2)
        return self.out(attended, added=features)


class Spade(nn.Module):
    """A scale and shift at every position, from features of the design (Park et al., 2019)."""

    def __init__(self, design_width: int, width: int, hidden: int) -> None:
        super().__init__()
        self.shared = nn.Sequential(Conv(design_width, hidden, 3), nn.ReLU()) if hidden else nn.Identity()
        inputs, size = (hidden, 3) if hidden else (design_width, 1)
        self.scale = Conv(inputs, width, size, zero=True)
        self.shift = Conv(inputs, width, size)

    def forward(self, design: Tensor) -> Modulation:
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
