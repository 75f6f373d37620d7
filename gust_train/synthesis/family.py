"""The family of processes that the prior is pretrained on: a new one for every cell, described by a code."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gust_train.randomness import Streams
from gust_train.synthesis import defects, edges, warps
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.subsets import apply_to


@dataclass(frozen=True)
class Trait:
    """One number of the code, from -1 to 1. It is 0 where the trait is absent, and mild values are commoner."""

    presence: float
    low: float
    high: float
    power: float = 1.0

    def value(self, code: Tensor) -> Tensor:
        if self.low < 0:
            return self.high * code.sign() * code.abs() ** self.power
        return self.low + (self.high - self.low) * code**self.power


TRAITS = {
    "outline_smoothing": Trait(0.6, 0, 1.2),
    "growth_before_blur": Trait(0.5, -1.8, 1.8, 1.5),
    "horizontal_growth": Trait(0.3, -1.0, 1.0),
    "diagonal_growth": Trait(0.1, -0.6, 0.6),
    "underside_growth": Trait(0.15, -1.5, 1.5),
    "crowding": Trait(0.5, -3.0, 3.0, 1.5),
    "crowding_reach": Trait(1, 2, 8),
    "noise_before_blur": Trait(0.25, 0, 1.2),
    "blur": Trait(0.75, 0.3, 2.8, 1.3),
    "blur_stretch": Trait(0.3, -0.7, 0.7),
    "blur_scatter": Trait(0.3, 0, 0.25),
    "growth_after_blur": Trait(0.7, -1.8, 1.8, 1.5),
    "growth_scatter": Trait(0.6, 0, 0.5, 1.5),
    "opening": Trait(0.12, 0.7, 2.5),
    "closing": Trait(0.12, 0.7, 2.5),
    "smooth_noise": Trait(0.8, 0, 1.2, 1.7),
    "smooth_noise_length": Trait(1, 1.5, 14, 2),
    "noise_stretch": Trait(0.25, -1.3, 1.3),
    "rough_noise": Trait(0.55, 0, 0.8, 1.5),
    "rough_noise_length": Trait(1, 0.3, 3, 1.5),
    "ripple": Trait(0.12, 0, 0.7),
    "ripple_period": Trait(1, 3, 12),
    "ripple_is_vertical": Trait(0.4, 0, 1),
    "wobble": Trait(0.35, 0, 1.3, 1.7),
    "wobble_length": Trait(1, 3, 16),
    "shift_scatter": Trait(0.25, 0, 0.8, 1.5),
    "shift_right": Trait(0.1, -1, 1),
    "shift_up": Trait(0.1, -1, 1),
    "holes": Trait(0.25, 0.05, 3, 2),
    "hole_size": Trait(1, 1.5, 5),
    "pores": Trait(0.18, 0.05, 8, 3),
    "particles": Trait(0.15, 0.05, 12, 2.5),
    "grain_radius": Trait(1, 0.8, 4, 2),
    "breaks": Trait(0.18, 0.05, 1.5, 2),
    "bridges": Trait(0.15, 0.05, 1.5, 2),
    "cut_width": Trait(1, 1.2, 5),
}


# What these do, they do alike to every cell.
_STEADY = (
    *("outline_smoothing", "growth_before_blur", "horizontal_growth", "diagonal_growth", "underside_growth"),
    *("crowding", "blur", "growth_after_blur", "opening", "closing", "shift_right", "shift_up"),
)
_RESHAPED_SHARE, _STEADY_REST = 0.75, 0.2


def draw_codes(streams: Streams) -> Tensor:
    """`(processes, traits)`."""
    each = Streams(torch.stack([streams.fork(name).keys for name in TRAITS], dim=1).flatten())
    strength, chance = (each.uniform(label).view(-1, len(TRAITS)) for label in ("strength", "present"))
    lows, presences = strength.new_tensor([(trait.low, trait.presence) for trait in TRAITS.values()]).T
    return torch.where(lows < 0, 2 * strength - 1, strength) * (chance < presences)


def partly_reshaped(designs: Canvas, codes: Tensor, streams: Streams) -> tuple[Canvas, Tensor]:
    """Most designs rounded and grown, with little left for their process to do but what varies from cell to cell.

    That is how fine-tuning shows unit cells to the network. The others stand for tiles, which it shows as drawn.
    """
    chosen, draws = streams.uniform("reshaped") < _RESHAPED_SHARE, Draws(streams, streams)
    sigma, one = 0.3 + 1.9 * streams.uniform("sigma") ** 2, torch.ones_like(codes[:, 0])
    designs = apply_to(chosen, designs, draws, edges.blur, sigma=sigma, stretch=one, level=one / 2)
    designs = edges.grow(designs, draws, amount=0.5 * sigma * chosen * draws.normal("growth"))
    steady = chosen[:, None] & codes.new_tensor([name in _STEADY for name in TRAITS]).bool()
    rest = _STEADY_REST * (streams.uniform("rest", len(TRAITS)) < 0.4)
    return designs, torch.where(steady, rest * codes, codes)


def typical_code() -> Tensor:
    """A mild process, which a prior draws from and fine-tuning starts at: each trait at its mean."""
    return torch.tensor([0.0 if trait.low < 0 else trait.presence / 2 for trait in TRAITS.values()])


def fabricate(canvas: Canvas, codes: Tensor, streams: Streams) -> Tensor:
    """One cell `(cells, H, W)` of each design, each made by the process of its own code."""
    code = dict(zip(TRAITS, codes.T, strict=True))
    value = {name: trait.value(code[name]) for name, trait in TRAITS.items()}
    one, draws = torch.ones_like(codes[:, 0]), Draws(streams, streams)

    def apply(operator: Callable[..., Canvas], *traits: str, **values: Tensor) -> None:
        nonlocal canvas
        present = torch.stack([code[trait] for trait in traits]).any(0)
        if "count" in values:
            present &= values["count"] > 0
        canvas = apply_to(present, canvas, draws.fork(f"{operator.__name__} {traits[0]}"), operator, **values)

    def scatter(trait: str, label: str = "") -> Tensor:
        return value[trait] * draws.normal(trait + label)

    def count(trait: str) -> Tensor:
        return draws.poisson(trait, value[trait], 16)

    apply(edges.smooth, "outline_smoothing", sigma=value["outline_smoothing"])
    apply(edges.grow, "growth_before_blur", amount=value["growth_before_blur"])
    apply(
        edges.directional_growth,
        *("horizontal_growth", "diagonal_growth", "underside_growth"),
        horizontal=value["horizontal_growth"],
        vertical=-value["horizontal_growth"],
        diagonal=value["diagonal_growth"],
        underside=value["underside_growth"],
    )
    apply(edges.neighbourhood_growth, "crowding", amount=value["crowding"], reach=value["crowding_reach"])
    stretch, length = value["noise_stretch"].exp(), value["smooth_noise_length"]
    apply(
        edges.smooth_noise,
        "noise_before_blur",
        amplitude=value["noise_before_blur"],
        length=length / 2,
        stretch=stretch,
    )
    apply(edges.erode, "opening", radius=value["opening"])
    apply(edges.dilate, "opening", radius=value["opening"])
    apply(
        edges.blur,
        "blur",
        sigma=value["blur"] * scatter("blur_scatter").exp(),
        stretch=value["blur_stretch"].exp(),
        level=one / 2,
    )
    apply(
        edges.grow,
        *("growth_after_blur", "growth_scatter"),
        amount=value["growth_after_blur"] + scatter("growth_scatter"),
    )
    apply(edges.dilate, "closing", radius=value["closing"])
    apply(edges.erode, "closing", radius=value["closing"])
    apply(edges.smooth_noise, "smooth_noise", amplitude=value["smooth_noise"], length=length, stretch=stretch)
    apply(
        edges.rough_noise,
        "rough_noise",
        amplitude=value["rough_noise"],
        length=value["rough_noise_length"],
        stretch=stretch,
    )
    apply(
        edges.ripple,
        "ripple",
        amplitude=value["ripple"],
        period=value["ripple_period"],
        angle=90 * (3 * value["ripple_is_vertical"]).clamp_max(1),
    )
    size, radius, width = value["hole_size"], value["grain_radius"], value["cut_width"]
    depth = size * (1.5 + 2.5 * draws.uniform("depth"))
    apply(defects.holes, "holes", count=count("holes"), depth=depth, size=size, size_std=size / 3)
    apply(defects.pores, "pores", count=count("pores"), radius=radius)
    apply(defects.particles, "particles", count=count("particles"), radius=radius)
    apply(defects.breaks, "breaks", count=count("breaks"), width=width, thinner_than=11 * one)
    apply(defects.bridges, "bridges", count=count("bridges"), width=width, narrower_than=13 * one)
    apply(warps.wobble, "wobble", amplitude=value["wobble"], length=value["wobble_length"])
    canvas = replace(canvas, final=True)
    apply(
        warps.misalign,
        *("shift_scatter", "shift_right", "shift_up"),
        right=value["shift_right"] + scatter("shift_scatter", "right"),
        up=value["shift_up"] + scatter("shift_scatter", "up"),
        turn=scatter("shift_scatter", "turn"),
        scale=one,
    )
    return canvas.cells()
