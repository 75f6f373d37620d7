"""Freeze strategies: which weights fine-tuning leaves exactly as they were."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from gust_train.diffusion.settings import CODES, Architecture
from gust_train.errors import InputError

_DEFAULT_RANK, _HIGHEST_RANK = 4, 64
_NAMED: dict[str, Callable[[str], bool]] = {
    "none": lambda name: False,
    "attention": lambda name: ".attention." in name,
    "spade-attention": lambda name: ".attention." in name or ".spade." in name,
    "all-but-bias-norm": lambda name: not name.endswith(".bias") and ".norm." not in name,
}


@dataclass(frozen=True)
class Freeze:
    matches: Callable[[str], bool]
    adapter_rank: int

    def holds(self, name: str) -> bool:
        """The process code describes the printer, not the network, so it is always fitted."""
        return name not in CODES and self.matches(name)


def parse_freeze(strategy: str, architecture: Architecture) -> Freeze:
    """`blocks:1,2` freezes the two finest blocks on the way down and their mirror images on the way up."""
    if strategy in _NAMED:
        return Freeze(_NAMED[strategy], architecture.adapter_rank)
    if found := re.fullmatch(r"lora(?::(\d{1,4}))?", strategy):
        rank = int(found[1] or architecture.adapter_rank or _DEFAULT_RANK)
        if architecture.adapter_rank not in (0, rank):
            raise InputError(f"The model has adapters of rank {architecture.adapter_rank}. Use --freeze lora.")
        if not 1 <= rank <= _HIGHEST_RANK:
            raise InputError(f"--freeze {strategy}: give a rank from 1 to {_HIGHEST_RANK}.")
        return Freeze(lambda name: ".adapter_" not in name, rank)
    if found := re.fullmatch(r"blocks:\s*(\d{1,4}(?:\s*,\s*\d{1,4})*)", strategy):
        numbers, levels = [int(number) for number in found[1].split(",")], len(architecture.widths)
        if not all(1 <= number <= levels for number in numbers):
            raise InputError(f"--freeze {strategy}: this network has blocks 1 to {levels}. Choose among them.")
        parts = [f".{path}.{number - 1}." for number in numbers for path in ("down", "up")]
        return Freeze(lambda name: any(part in name for part in parts), architecture.adapter_rank)
    raise InputError(f"--freeze {strategy}: unknown strategy. Use {', '.join(_NAMED)}, blocks:1,2 or lora:4.")
