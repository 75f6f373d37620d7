"""The randomness of one step of a process, part of which a block's cells have in common."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gust_train.randomness import Streams


@dataclass(frozen=True)
class Draws:
    """`shared` is the correlation between two cells of one block; a cell's own distribution does not change."""

    cell: Streams
    block: Streams
    shared: float = 0.0

    def __getitem__(self, chosen: Tensor) -> "Draws":
        return self._derived(lambda streams: streams[chosen], self.shared)

    def fork(self, label: str | int, shared: float | None = None) -> "Draws":
        return self._derived(lambda streams: streams.fork(label), self.shared if shared is None else shared)

    def _derived(self, derive: Callable[[Streams], Streams], shared: float) -> "Draws":
        cell = derive(self.cell)
        return Draws(cell, cell if self.block is self.cell else derive(self.block), shared)

    def normal(self, label: str, *shape: int) -> Tensor:
        own = self.cell.normal(label, *shape)
        if not self.shared:
            return own
        return math.sqrt(1 - self.shared) * own + math.sqrt(self.shared) * self.block.normal(label, *shape)

    def uniform(self, label: str, *shape: int) -> Tensor:
        if not self.shared:
            return self.cell.uniform(label, *shape)
        return torch.special.ndtr(self.normal(label, *shape)).clamp(1e-7, 1 - 1e-7)

    def poisson(self, label: str, mean: Tensor, most: int) -> Tensor:
        counts = torch.arange(most, device=mean.device)
        at_most = torch.special.gammaincc(counts + 1.0, mean[:, None])
        return (self.uniform(label, 1) > at_most).sum(1).float()
