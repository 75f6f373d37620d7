"""A model's files. Reading them runs no code from them."""

import json
import math
import os
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, float32

from gust_train.errors import InputError
from gust_train.models.card import FORMAT, ModelCard

OUTPUT_KIND = "model"
FILES = CARD, WEIGHTS, HELD_OUT = "model.json", "weights.safetensors", "held_out.safetensors"
_MOST_BYTES = {CARD: 2**28, WEIGHTS: 2**32, HELD_OUT: 2**28}


def tensor_bytes(tensors: dict[str, Tensor]) -> bytes:
    return save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()})


def tensors_under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}


def write_model(folder: Path, card: ModelCard, tensors: dict[str, Tensor]) -> None:
    (folder / CARD).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (folder / WEIGHTS).write_bytes(tensor_bytes(tensors))
    if card.calibration and card.calibration.held_out:
        (folder / HELD_OUT).write_bytes(card.calibration.held_out)


def read_model(folder: Path) -> tuple[ModelCard, dict[str, Tensor]]:
    card = _read_card(folder)
    _check_file(folder, WEIGHTS)
    try:
        # Not `load_file`, which refuses a path that is not UTF-8.
        tensors = load((folder / WEIGHTS).read_bytes())
    except SafetensorError as error:
        raise damaged(folder / WEIGHTS, str(error)) from None
    if any(tensor.dtype != float32 for tensor in tensors.values()):
        raise damaged(folder / WEIGHTS, "some weights are not float32")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise damaged(folder / WEIGHTS, "some weights are not finite")
    if card.calibration and card.verification:
        _check_file(folder, HELD_OUT)
        calibration = card.calibration.model_copy(update={"held_out": (folder / HELD_OUT).read_bytes()})
        card = card.model_copy(update={"calibration": calibration})
    return card, tensors


def _read_card(folder: Path) -> ModelCard:
    _check_file(folder, CARD)
    try:
        fields = json.loads((folder / CARD).read_bytes(), parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise damaged(folder / CARD, str(error)) from None
    if isinstance(fields, dict) and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
        raise InputError(f"{folder} is in format {fields['format']}, and this GUST reads {FORMAT}. Upgrade GUST.")
    try:
        return ModelCard.model_validate(fields)
    except ValidationError as error:
        raise damaged(folder / CARD, first_fault(error)) from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"it holds the number {text[:20]}")
    return number


def _check_file(folder: Path, name: str) -> None:
    try:
        with (folder / name).open("rb") as stream:
            size = stream.seek(0, os.SEEK_END)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise InputError(
            f"{folder} is not a model: it has no {name}. Give the whole folder that `gust finetune` wrote."
        ) from None
    except OSError as error:
        raise InputError(f"{folder / name} cannot be read ({error.strerror}). Check its permissions.") from None
    if size > _MOST_BYTES[name]:
        raise damaged(folder / name, f"it is over the limit of {_MOST_BYTES[name] >> 20:,} MiB")


def first_fault(error: Exception) -> str:
    """In one line, with the key that it concerns where pydantic knows it."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
    return f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0].removesuffix(":")


def damaged(path: Path | str, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Copy the model again, or train it anew.")
