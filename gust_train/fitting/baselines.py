"""Fitting the baselines."""

from dataclasses import replace
from functools import partial

import numpy as np

from gust_train.baselines.field_likelihood import likeliest_law
from gust_train.baselines.field_matching import matched_law
from gust_train.baselines.morphology import MorphologyModel
from gust_train.baselines.morphology_fit import fit_morphology
from gust_train.baselines.random_field import RandomFieldModel
from gust_train.baselines.thinning import thinned
from gust_train.devices import choose_device
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.recipes import DEFAULT
from gust_train.errors import InputError
from gust_train.evaluation.score import score_stiffness, stiffness_components
from gust_train.fitting.finetuning import fit_network
from gust_train.fitting.folds import DEFAULT_FOLDS, calibrate, split
from gust_train.fitting.job import Job
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.material import DEFAULT_MATERIAL
from gust_train.models.model import Model

# Without a prior there is no process code to fit first, and the optimizer of pretraining learns far faster.
_DIRECT = replace(
    DEFAULT,
    full_rate_cells=1,
    finetuning=replace(
        DEFAULT.pretraining,
        steps=DEFAULT.finetuning.steps,
        batch=DEFAULT.finetuning.batch,
        warmup_share=DEFAULT.finetuning.warmup_share,
    ),
)


def baseline(
    kind: str, cells: CellSet, *, folds: int = DEFAULT_FOLDS, resolution: int | None = None, job: Job = Job()
) -> Model:
    """A "grf", "morphology" or "direct" model, verified on folds as a fine-tuned one is."""
    if kind == "direct":
        data = TrainingSet.of(cells, _DIRECT.architecture, resolution)
        return fit_network(data, build_denoiser(_DIRECT.architecture, job.seed), _DIRECT, job, folds=folds)
    if kind not in (RandomFieldModel.kind, MorphologyModel.kind):
        raise InputError(f"There is no baseline '{kind}'. Use grf, morphology or direct.")
    if job.steps or job.minutes:
        raise InputError(f"--steps and --minutes do not apply to the {kind} baseline. Leave them out.")
    data = TrainingSet.of(cells, None, resolution)
    held_out, fit = split(data.cells, folds), partial(fit_baseline, kind, seed=job.seed, device=job.device)
    model, calibration = fit(data), calibrate(data, held_out, fit, job.seed, job.progress)
    model.card = model.card.model_copy(update={"calibration": calibration})
    return model


def fit_baseline(kind: str, data: TrainingSet, *, seed: int = 0, device: str | None = None) -> Model:
    """The fit runs on the CPU; `device` is where the model will draw its noise."""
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
