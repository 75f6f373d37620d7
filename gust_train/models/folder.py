"""A model's files. Reading them runs no code from them."""

import json
from pathlib import Path

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from gust_train.errors import InputError
from gust_train.models.card import FORMAT, ModelCard

OUTPUT_KIND = "model"
FILES = CARD, WEIGHTS, HELD_OUT = "model.json", "weights.safetensors", "held_out.safetensors"


def tensor_bytes(tensors: dict[str, Tensor]) -> bytes:
    return save({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()})


def write_model(folder: Path, card: ModelCard, tensors: dict[str, Tensor]) -> None:
    (folder / CARD).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (folder / WEIGHTS).write_bytes(tensor_bytes(tensors))
    if card.calibration and card.calibration.held_out:
        (folder / HELD_OUT).write_bytes(card.calibration.held_out)


def read_model(folder: Path) -> tuple[ModelCard, dict[str, Tensor]]:
    for name in (CARD, WEIGHTS):
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a model: it has no {name}. Give a folder that `gust finetune` wrote.")
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if isinstance(fields, dict) and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
            raise InputError(f"{folder} is in format {fields['format']}, and this GUST reads {FORMAT}. Upgrade GUST.")
        card = ModelCard.model_validate(fields)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise damaged(folder / CARD, str(error)) from None
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(folder / CARD, f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    try:
        tensors = load_file(folder / WEIGHTS)
    except SafetensorError as error:
        raise damaged(folder / WEIGHTS, str(error)) from None
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise damaged(folder / WEIGHTS, "some weights are not finite")
    if card.calibration and (folder / HELD_OUT).is_file():
        calibration = card.calibration.model_copy(update={"held_out": (folder / HELD_OUT).read_bytes()})
        card = card.model_copy(update={"calibration": calibration})
    return card, tensors


def damaged(path: Path | str, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Copy the model again, or train it anew.")
