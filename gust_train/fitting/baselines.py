"""Fitting the two classical baselines."""

from functools import partial
from typing import Literal

import numpy as np

from gust_train.baselines.field_likelihood import likeliest_law
from gust_train.baselines.field_matching import matched_law
from gust_train.baselines.morphology import MorphologyModel
from gust_train.baselines.morphology_fit import fit_morphology
from gust_train.baselines.random_field import RandomFieldModel
from gust_train.baselines.thinning import thinned
from gust_train.devices import choose_device
from gust_train.errors import InputError
from gust_train.evaluation.score import score_stiffness, stiffness_components
from gust_train.fitting.training_set import TrainingSet
from gust_train.mechanics.material import DEFAULT_MATERIAL
from gust_train.models.model import Model


def fit_baseline(
    kind: Literal["grf", "morphology"], data: TrainingSet, *, seed: int = 0, device: str | None = None
) -> Model:
    """The fit runs on the CPU; `device` is where the model will draw its noise."""
    if kind not in (RandomFieldModel.kind, MorphologyModel.kind):
        raise InputError(f"There is no classical baseline '{kind}'. Use grf or morphology.")
    place, cells = choose_device(device), thinned(data.cells, seed)
    card_fields = data.description() | {"training": {"seed": seed}}
    if kind == MorphologyModel.kind:
        return MorphologyModel.of(fit_morphology(cells, seed), place, **card_fields)
    law = likeliest_law(cells, seed)
    # A tile of a free layout has no stiffness to match.
    if cells.periodic:
        law = matched_law(law, cells, partial(stiffness_components, material=DEFAULT_MATERIAL), _distance, seed)
    return RandomFieldModel.of(law, place, **card_fields)


def _distance(sampled: np.ndarray, true: np.ndarray) -> float:
    distance, _ = score_stiffness(sampled, true)
    return float(distance.mean())
