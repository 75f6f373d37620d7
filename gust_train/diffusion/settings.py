"""What a network is and how it is trained. The recipes are two sets of these values."""

from dataclasses import dataclass
from typing import Literal

CODES = ("code", "view_codes")
"""The parameters that describe the process, not the network."""


@dataclass(frozen=True)
class Architecture:
    objective: Literal["logits", "noise"] = "logits"
    widths: tuple[int, ...] = (48, 64, 96)
    fold: int = 2
    """The side of the squares of pixels that become channels before the first convolution."""
    attention_from: int = 2
    """The finest scale with attention, counted from 0."""
    norm_groups: int = 0
    """0 for no group norm, whose statistics would tie each pixel to the whole window."""
    spade_hidden: int = 0
    embedding: int = 128
    code_size: int = 0
    adapter_rank: int = 0
    views: int = 1
    """How many flips and turns of the cells have a process code of their own, the plain one included."""

    @property
    def stride(self) -> int:
        return self.fold << (len(self.widths) - 1)


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    optimizer: Literal["adam", "muon"] = "adam"
    code_learning_rate: float = 0.0
    code_only_share: float = 0.0
    """The first share of the steps, in which only the process code moves."""
    warmup_share: float = 0.0
    cooldown_share: float = 0.0
    """The last share of the steps, in which the rate falls linearly to zero."""
    decays: float = 0.0
    """How many times the rate falls by a tenth, at even intervals."""
    lowest_rate: float = 0.0
    gradient_limit: float | None = None
    average_power: float | None = None
    """Step t weighs t to this power in the averaged weights. None keeps the last weights."""
    freeze: str = "none"
    seed: int = 0
