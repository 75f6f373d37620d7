"""Out-of-fold predictions. They stay with a model, to stand in for it on the designs that it was trained on."""

import hashlib
from dataclasses import dataclass, fields

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from gust_train.models.card import ModelCard
from gust_train.models.folder import first_fault


@dataclass(frozen=True)
class Prediction:
    """Of one design's `COMPONENTS`, in the default material."""

    sampled: np.ndarray
    """`(samples, 4)` with periodic edges."""
    interval: np.ndarray
    """`(2, 4)`: the ends of the stated 90% interval, which is for matched edges."""


@dataclass(frozen=True)
class Prints:
    """The `COMPONENTS` of one design's true cells, in the default material."""

    design: np.ndarray
    periodic: np.ndarray
    """`(cells, 4)`, like `matched`."""
    matched: np.ndarray


@dataclass(frozen=True)
class HeldOutDesign(Prediction, Prints):
    """What a fold's model predicted, and what was really made."""

    fingerprints: np.ndarray
    """Of every cell that the design had in training, to tell those from new prints."""
    name: np.ndarray
    """The bytes of its UTF-8."""


def fingerprints(cells: np.ndarray) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.sha256(cell.tobytes()).digest()[:8] for cell in cells), "<i8")


def pack(designs: list[HeldOutDesign]) -> bytes:
    arrays = {f"{index}.{name}": value for index, each in enumerate(designs) for name, value in vars(each).items()}
    return save({name: np.ascontiguousarray(value) for name, value in arrays.items()}) if designs else b""


def held_out_designs(card: ModelCard) -> list[HeldOutDesign]:
    """Empty for an unverified model."""
    if not (card.calibration and card.verification and card.calibration.held_out):
        return []
    try:
        arrays = load(card.calibration.held_out)
        return [
            HeldOutDesign(**{field.name: arrays[f"{index}.{field.name}"] for field in fields(HeldOutDesign)})
            for index in range(card.verification.designs)
        ]
    except (SafetensorError, KeyError) as error:
        # `load_model` asks for them first, and names the model.
        raise ValueError(first_fault(error)) from None
