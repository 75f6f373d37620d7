from dataclasses import replace

import pytest
from torch import nn

from gust_train.diffusion.freezing import parse_freeze
from gust_train.diffusion.layers import Attention, Conv, Spade
from gust_train.diffusion.unet import UNet
from gust_train.errors import InputError

from .tiny import ARCHITECTURES, differing, finish, pretrained, trainer_for


def frozen_by(strategy, denoiser):
    """Found from the layers themselves, not from the names of their weights."""

    def layers(*kinds):
        return [layer for layer in denoiser.modules() if isinstance(layer, kinds)]

    def within(parts):
        return [weight for part in parts for weight in part.parameters()]

    if strategy.startswith("blocks:"):
        levels = [int(number) - 1 for number in strategy.removeprefix("blocks:").split(",")]
        return within(path[level] for net in layers(UNet) for path in (net.down, net.up) for level in levels)
    linear = layers(Conv, nn.Linear)
    return {
        "none": [],
        "attention": within(layers(Attention)),
        "spade-attention": within(layers(Attention, Spade)),
        "all-but-bias-norm": [layer.weight for layer in linear],
        "lora": within(layers(nn.LayerNorm, nn.GroupNorm))
        + [weight for layer in linear for weight in (layer.weight, layer.bias)],
    }[strategy]


@pytest.mark.parametrize(("objective", "optimizer"), [("logits", "adam"), ("logits", "muon"), ("noise", "adam")])
@pytest.mark.parametrize(
    "strategy", ["none", "attention", "spade-attention", "all-but-bias-norm", "lora", "blocks:1", "blocks:2, 1"]
)
def test_frozen_weights_stay_bit_identical_and_all_others_move(strategy, objective, optimizer):
    start = pretrained(objective, adapter_rank=2 if strategy == "lora" else 0)
    frozen = set(frozen_by(strategy, start))
    assert frozen or strategy == "none"
    trainer = trainer_for(start, steps=2, freeze=strategy, optimizer=optimizer)
    finish(trainer)
    moving = {name for name, weight in start.named_parameters() if weight not in frozen}
    assert differing(start, trainer.current) == moving
    assert differing(start, trainer.averaged) == moving


@pytest.mark.parametrize(
    ("strategy", "present", "rank"), [("lora", 0, 4), ("lora:8", 0, 8), ("lora", 2, 2), ("none", 2, 2), ("none", 0, 0)]
)
def test_the_rank_of_adapters(strategy, present, rank):
    assert parse_freeze(strategy, replace(ARCHITECTURES["logits"], adapter_rank=present)).adapter_rank == rank


@pytest.mark.parametrize(
    ("strategy", "present", "fix"),
    [
        ("spade", 0, "Use none, attention, spade-attention"),
        ("blocks:", 0, "blocks:1,2"),
        ("blocks:0", 0, "blocks 1 to 2"),
        ("blocks:1,3", 0, "blocks 1 to 2"),
        ("lora:0", 0, "rank from 1 to 64"),
        ("lora:65", 0, "rank from 1 to 64"),
        ("lora:4", 2, "rank 2. Use --freeze lora"),
    ],
)
def test_a_bad_strategy_names_the_fix(strategy, present, fix):
    with pytest.raises(InputError, match=fix):
        parse_freeze(strategy, replace(ARCHITECTURES["logits"], adapter_rank=present))
