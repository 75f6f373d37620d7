"""The U-Net of both recipes: mirrored denoising blocks around an MLP."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from gust_train.diffusion.layers import Attention, Conv, Modulation, PixelNorm, Spade, modulated
from gust_train.diffusion.settings import Architecture


class Block(nn.Module):
    def __init__(self, architecture: Architecture, width: int, design_width: int, attends: bool) -> None:
        super().__init__()
        groups = architecture.norm_groups
        self.norm = nn.GroupNorm(groups, width) if groups else nn.Identity()
        self.first = Conv(width, width, 3)
        self.inner_norm = (
            nn.GroupNorm(groups, width, affine=False) if groups else PixelNorm(width, elementwise_affine=False)
        )
        self.spade = Spade(design_width, width, architecture.spade_hidden) if design_width else None
        self.embedding = nn.Linear(architecture.embedding, 2 * width)
        self.second = Conv(width, width, 3, zero=True)
        self.attention = Attention(width) if attends else nn.Identity()

    def forward(self, features: Tensor, embedding: Tensor, modulation: Modulation | None) -> Tensor:
        scale, shift = self.embedding(embedding).chunk(2, dim=1)
        inner = modulated(
            self.first(self.norm(features), activates=True), self.inner_norm, 1 + scale, shift, modulation
        )
        return self.attention(self.second(inner, added=features))


class UNet(nn.Module):
    """`down[i]` and `up[i]` work at the same scale. Height and width must be multiples of `architecture.stride`."""

    def __init__(
        self, architecture: Architecture, inputs: int, outputs: int, design_widths: Sequence[int] = ()
    ) -> None:
        """Without `design_widths`, the channels of the design's features at each scale, no SPADE or attention."""
        super().__init__()
        widths, self.fold = architecture.widths, architecture.fold
        self.stem = Conv(inputs * self.fold**2, widths[0], 3)
        self.down, self.up = (
            nn.ModuleList(
                Block(architecture, width, design_widths[level], level >= architecture.attention_from)
                if design_widths
                else Block(architecture, width, 0, False)
                for level, width in enumerate(widths)
            )
            for _ in range(2)
        )
        pairs = list(pairwise(widths))
        self.shrink = nn.ModuleList(Conv(fine, coarse, 2, stride=2) for fine, coarse in pairs)
        self.enlarge = nn.ModuleList(Conv(coarse, fine, 1, unfold=2) for fine, coarse in pairs)
        deepest = widths[-1]
        self.bottleneck = nn.Sequential(
            Conv(deepest, deepest // 2, 1), nn.SiLU(), Conv(deepest // 2, deepest, 1, zero=True)
        )
        self.head = Conv(widths[0], outputs * self.fold**2, 1, zero=True)

    def modulations(self, design_features: Sequence[Tensor]) -> list[Modulation]:
        """What the SPADE layers make of a design. No noise enters it, so a sampler computes it once."""
        blocks = [*self.down, *self.up]
        return [block.spade(features) for block, features in zip(blocks, [*design_features] * 2, strict=True)]

    def forward(
        self, pixels: Tensor, embedding: Tensor, modulations: Sequence[Modulation] = ()
    ) -> tuple[Tensor, list[Tensor]]:
        """The output in float32, and the decoder's features from the finest scale to the coarsest."""
        levels = len(self.down)
        given: Sequence[Modulation | None] = modulations or [None] * (2 * levels)
        folded = functional.pixel_unshuffle(pixels, self.fold).contiguous(memory_format=torch.channels_last)
        features = self.stem(folded)
        scales = []
        for level in range(levels):
            features = self.shrink[level - 1](features) if level else features
            features = self.down[level](features, embedding, given[level])
            scales.append(features)
        features = features + self.bottleneck(features)
        for level in reversed(range(levels)):
            if level < levels - 1:
                features = self.enlarge[level](features, added=scales[level])
            scales[level] = features = self.up[level](features, embedding, given[levels + level])
        return functional.pixel_shuffle(self.head(features).float().contiguous(), self.fold), scales
