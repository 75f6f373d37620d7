"""Training a diffusion model from random weights."""

from contextlib import ExitStack
from dataclasses import asdict

import torch

from gust_train.devices import choose_device
from gust_train.diffusion.batches import BatchSource, FreshCells
from gust_train.diffusion.logits import LogitDenoiser
from gust_train.diffusion.model import KIND, DiffusionModel
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.recipes import Recipe, recipe_named
from gust_train.fitting.job import Job
from gust_train.fitting.training_set import TrainingSet, check_resolution
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.designs import generate_designs
from gust_train.models.card import ModelCard
from gust_train.synthesis.family import typical_code
from gust_train.synthesis.library import FIRST_SEED
from gust_train.synthesis.simulation import synthesize


def pretrain(
    cells: CellSet | None = None,
    *,
    recipe: str | Recipe = "default",
    resolution: int | None = None,
    job: Job = Job(),
) -> DiffusionModel:
    """A prior, trained on the given cells or else on the recipe's own simulated ones."""
    recipe = recipe_named(recipe) if isinstance(recipe, str) else recipe
    device, schedule = choose_device(job.device), job.schedule(recipe.pretraining)
    if cells is None:
        resolution = check_resolution(resolution or 64, recipe.architecture)
        if recipe.process is not None:
            designs = generate_designs(recipe.designs, resolution=resolution, seed=FIRST_SEED + job.seed)
            cells = synthesize(designs, *recipe.process, seed=job.seed, device=job.device)
    data = None if cells is None else TrainingSet.of(cells, recipe.architecture, resolution)
    card = ModelCard(
        kind=KIND,
        architecture=asdict(recipe.architecture),
        sampler={"name": recipe.sampler, "evaluations": recipe.evaluations},
        **({"resolution": resolution} if data is None else data.description()),
    )
    start = build_denoiser(recipe.architecture, job.seed).to(device)
    if isinstance(start, LogitDenoiser):
        with torch.no_grad():
            start.code.copy_(typical_code())
    parameters = {
        "task": "pretrain",
        "recipe": recipe.name,
        "resolution": card.resolution,
        "data_hash": card.data.hash if card.data else f"fresh cells of {recipe.designs} designs",
    }
    with ExitStack() as stack:
        run = job.open_run(stack, schedule, parameters | card.architecture)
        source: BatchSource
        if data is None:
            source, law = FreshCells(recipe.designs, card.resolution, job.seed, device), None
        else:
            source, law = data.source(recipe, run, job.seed, device)
        denoiser, schedule = job.train(run, "Pretraining", start, source, schedule)
        training = {"recipe": recipe.name, **asdict(schedule)}
        model = DiffusionModel(card.model_copy(update={"training": training}), denoiser, law)
        run.update(finished=True, model=model.version())
    return model
