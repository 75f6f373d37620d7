"""Counter-based random numbers: each sample has a stream of its own, so batching and resuming change nothing."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gust_train.native import splitmix

# Signed, as torch has no unsigned 64-bit arithmetic.
_INCREMENT = int(splitmix.INCREMENT.view(np.int64))
_ROUNDS = [(shift, int(multiplier.view(np.int64))) for shift, multiplier in splitmix.ROUNDS]


def _scramble(state: Tensor) -> Tensor:
    for shift, multiplier in _ROUNDS:
        state = (state >> shift).bitwise_and_((1 << (64 - shift)) - 1).bitwise_xor_(state).mul_(multiplier)
    return state


def _has_kernels(keys: Tensor) -> bool:
    return keys.is_cpu


def _key(*labels: str | int) -> int:
    text = "/".join(map(str, labels))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def normal_quantile(shares: Tensor) -> Tensor:
    """By way of `erfinv`, since `ndtri` has no kernel for Apple's GPUs."""
    return (2 * shares).sub_(1).erfinv_().mul_(math.sqrt(2))


@dataclass(frozen=True)
class Streams:
    """One random stream per sample. A draw is a pure function of the stream and the draw's label."""

    keys: Tensor

    @classmethod
    def named(cls, names: Sequence[str], device: torch.device) -> "Streams":
        """One stream for each name, such as a design's hash."""
        return cls(torch.tensor([_key(name) for name in names], device=device))

    def at(self, numbers: Tensor) -> "Streams":
        """The streams of numbered samples: of one parent stream, or each of its own."""
        return Streams(_scramble(self.keys + numbers * _INCREMENT))

    def __len__(self) -> int:
        return self.keys.shape[0]

    def __getitem__(self, chosen: Tensor | slice) -> "Streams":
        return Streams(self.keys[chosen])

    def fork(self, *labels: str | int) -> "Streams":
        if not _has_kernels(self.keys):
            return Streams(_scramble(self.keys ^ _key(*labels)))
        forked = np.empty(len(self), np.int64)
        splitmix.fork_keys(self.keys.contiguous().numpy(), _key(*labels), forked)
        return Streams(torch.from_numpy(forked))

    def uniform(self, label: str, *shape: int) -> Tensor:
        """`(samples, *shape)`, strictly between 0 and 1."""
        size = math.prod(shape)
        if _has_kernels(self.keys):
            drawn = np.empty((len(self), size), np.float32)
            splitmix.fill_uniform(self.keys.contiguous().numpy(), _key(label), drawn)
            return torch.from_numpy(drawn.reshape(len(self), *shape))
        counters = torch.arange((size + 1) // 2, device=self.keys.device) * _INCREMENT
        words = _scramble(self.fork(label).keys[:, None] + counters).view(torch.int32)[:, :size]
        return (words >> 9).float().add_(2**22 + 0.5).mul_(2**-23).reshape(len(self), *shape)

    def normal(self, label: str, *shape: int) -> Tensor:
        return normal_quantile(self.uniform(label, *shape))

    def integers(self, label: str, count: int) -> Tensor:
        """`(samples,)`, from 0 to `count - 1`."""
        return self.fork(label).keys.remainder(count)
