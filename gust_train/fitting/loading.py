"""Opening a model of any kind."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from gust_train.baselines.morphology import MorphologyModel
from gust_train.baselines.random_field import RandomFieldModel
from gust_train.devices import choose_device
from gust_train.diffusion import model as diffusion
from gust_train.errors import InputError
from gust_train.fitting.soundness import check_card, check_held_out, check_network
from gust_train.models.card import ModelCard
from gust_train.models.folder import HELD_OUT, damaged, first_fault, read_model
from gust_train.models.model import Model

PRIOR = "prior"
PRIOR_FOLDER = Path(diffusion.__file__).parent / "prior"

_KINDS: dict[str, Callable[[ModelCard, dict[str, Tensor], torch.device], Model]] = {
    diffusion.KIND: diffusion.DiffusionModel.restore,
    RandomFieldModel.kind: RandomFieldModel.restore,
    MorphologyModel.kind: MorphologyModel.restore,
}


def local_model_folder(source: str | Path) -> Path:
    return PRIOR_FOLDER if str(source) == PRIOR and not Path(source).exists() else Path(source)


def load_model(source: str | Path, *, device: str | None = None) -> Model:
    """A model's folder, or "prior" for the one in the package where no folder has that name."""
    folder, place = local_model_folder(source), choose_device(device)
    card, tensors = read_model(folder)
    if card.kind not in _KINDS:
        raise InputError(f"{folder} is a model of the unknown kind '{card.kind}'. Upgrade GUST.")
    try:
        check_held_out(card)
    except ValueError as error:
        raise damaged(folder / HELD_OUT, str(error)) from None
    try:
        check_card(card)
        if card.kind == diffusion.KIND:
            check_network(card, tensors)
        return _KINDS[card.kind](card, tensors, place)
    except torch.OutOfMemoryError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, RuntimeError) as error:
        raise damaged(folder, f"its weights and description disagree: {first_fault(error)}") from None
