"""Counter-based random numbers: each sample has a stream of its own, so batching and resuming change nothing."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


def _signed(value: int) -> int:
    return value - (1 << 64) if value >= 1 << 63 else value


# The constants of SplitMix64 (Steele, Lea and Flood, 2014), as torch has no unsigned 64-bit arithmetic.
_INCREMENT = _signed(0x9E3779B97F4A7C15)
_ROUNDS = ((30, _signed(0xBF58476D1CE4E5B9)), (27, _signed(0x94D049BB133111EB)), (31, 1))


def _scramble(state: Tensor) -> Tensor:
    for shift, multiplier in _ROUNDS:
        state = (state >> shift).bitwise_and_((1 << (64 - shift)) - 1).bitwise_xor_(state).mul_(multiplier)
    return state


def _key(*labels: str | int) -> int:
    text = "/".join(str(label) for label in labels)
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
        return len(self.keys)

    def __getitem__(self, chosen: Tensor | slice) -> "Streams":
        return Streams(self.keys[chosen])

    def fork(self, *labels: str | int) -> "Streams":
        return Streams(_scramble(self.keys ^ _key(*labels)))

    def uniform(self, label: str, *shape: int) -> Tensor:
        """`(samples, *shape)`, strictly between 0 and 1."""
        size = math.prod(shape)
        counters = torch.arange((size + 1) // 2, device=self.keys.device) * _INCREMENT
        words = _scramble(self.fork(label).keys[:, None] + counters).view(torch.int32)[:, :size]
        return (words >> 9).float().add_(2**22 + 0.5).mul_(2**-23).reshape(len(self), *shape)

    def normal(self, label: str, *shape: int) -> Tensor:
        return normal_quantile(self.uniform(label, *shape))

    def integers(self, label: str, count: int) -> Tensor:
        """`(samples,)`, from 0 to `count - 1`."""
        return self.fork(label).keys.remainder(count)
