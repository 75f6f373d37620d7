"""Checks on a model that has been read, so that a damaged one fails as it is opened, and not after long work.

Each raises `ValueError` with the cause.
"""

from dataclasses import asdict, fields
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from torch import Tensor

from gust_train.diffusion import distortion, surroundings
from gust_train.diffusion.denoiser import UNTRIMMED, Trim
from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.sketch import PREFIX, SketchLaw
from gust_train.evaluation.score import COMPONENTS
from gust_train.fitting.held_out import held_out_designs
from gust_train.mechanics.properties import PROPERTIES
from gust_train.models.card import ModelCard


def check_card(card: ModelCard) -> None:
    if card.calibration and (missing := [name for name in PROPERTIES if name not in card.calibration.errors]):
        raise ValueError(f"calibration.errors has no {missing[0]}")
    if not isinstance(card.training.get("steps", 0), int):
        raise ValueError("training.steps is no whole number")
    card.model_dump_json()  # A version is a hash of this, which fails on what JSON can spell but is no text.


def check_held_out(card: ModelCard) -> None:
    for each in held_out_designs(card):
        tables = (each.periodic, each.matched, each.sampled, each.interval)
        whole = all(table.size and table.shape[1:] == (len(COMPONENTS),) for table in tables)
        if not (whole and len(each.interval) == 2 and each.design.shape == (card.resolution,) * 2):
            raise ValueError("its arrays have the wrong shape")
        if not all(np.isfinite(table).all() for table in tables):
            raise ValueError("some values are not finite")


def check_network(card: ModelCard, tensors: dict[str, Tensor]) -> None:
    _check_sizes(_known(Architecture, card.architecture, "architecture"), tensors)
    if len(_known(Trim, card.sampler.get("trim", {}), "sampler.trim").kept_specks) != len(UNTRIMMED.kept_specks):
        raise ValueError(f"sampler.trim.kept_specks needs {len(UNTRIMMED.kept_specks)} values")
    if not isinstance(card.training.get("recipe"), str):
        raise ValueError("training.recipe is missing")
    if any(name.startswith(PREFIX) for name in tensors):
        _check_sketch(SketchLaw.restore(tensors))


def _known(kind: type, values: Any, key: str) -> Any:
    """A setting that was passed over would change the samples without a word."""
    settings = TypeAdapter[Any](kind).validate_python(values)
    if unknown := sorted(values.keys() - {field.name for field in fields(kind)}):
        raise ValueError(f"{key} has the unknown key '{unknown[0]}'")
    return settings


def _check_sizes(architecture: Architecture, tensors: dict[str, Tensor]) -> None:
    """A network is built before its weights are loaded, so it may not be far larger than they are."""
    longest = max((side for tensor in tensors.values() if tensor.numel() for side in tensor.shape), default=0)
    widths, stored = architecture.widths, sum(tensor.numel() for tensor in tensors.values())
    sizes = {key: value for key, value in asdict(architecture).items() if isinstance(value, int)}
    # This one counts scales, and past the last of them it means no attention.
    del sizes["attention_from"]
    for key, size in (sizes | {"fold": architecture.fold**2}).items():
        if not 0 <= size <= longest:
            raise ValueError(f"architecture.{key} does not fit the weights")
    if not widths or len(widths) > len(tensors) or min(widths) < 1 or sum(9 * width**2 for width in widths) > stored:
        raise ValueError("architecture.widths do not fit the weights")


def _check_sketch(law: SketchLaw) -> None:
    units = law.reshaping.hidden.shape[-1]
    shapes = [
        (law.reshaping.hidden, (surroundings.SIZE, units)),
        (law.reshaping.readout, (surroundings.SIZE + units, 2)),
        (law.reshaping.scatter.squeeze(), ()),
        (law.distortion.mean, (distortion.SIZE,)),
        (law.distortion.factor, (distortion.SIZE, distortion.SIZE)),
    ]
    if any(tensor.shape != shape for tensor, shape in shapes):
        raise ValueError("the law of its sketches has the wrong shape")
