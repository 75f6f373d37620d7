"""Training a diffusion model from random weights, or onward from a prior."""

from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

import torch

from gust_train.devices import devices_for
from gust_train.diffusion.batches import BatchSource, FreshCells
from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.logits import LogitDenoiser
from gust_train.diffusion.model import KIND, DiffusionModel
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.parallel import Team
from gust_train.diffusion.recipes import Recipe, recipe_named
from gust_train.diffusion.run import Run
from gust_train.errors import InputError
from gust_train.fitting.job import Job
from gust_train.fitting.training_set import TrainingSet, check_resolution
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.designs import generate_designs
from gust_train.models.card import ModelCard
from gust_train.models.model import Model
from gust_train.synthesis.family import typical_code
from gust_train.synthesis.library import FIRST_SEED
from gust_train.synthesis.simulation import synthesize


def pretrain(
    cells: CellSet | None = None,
    *,
    recipe: str | Recipe = "default",
    start: Model | None = None,
    resolution: int | None = None,
    job: Job = Job(),
) -> DiffusionModel:
    """A prior, trained on the given cells or else on the recipe's own simulated ones, onward from `start`."""
    recipe = recipe_named(recipe) if isinstance(recipe, str) else recipe
    network = _first_network(recipe, start, job.seed)
    schedule = job.schedule(recipe.pretraining)
    devices = devices_for(job.device, job.processes)[: schedule.batch]
    if cells is None:
        resolution = check_resolution(resolution or 64, recipe.architecture)
        if recipe.process is not None:
            designs = generate_designs(recipe.designs, resolution=resolution, seed=FIRST_SEED + job.seed)
            cells = synthesize(designs, *recipe.process, seed=job.seed, device=job.device)
    data = None if cells is None else TrainingSet.of(cells, recipe.architecture, resolution)
    card = ModelCard(
        kind=KIND,
        parent=start.version() if start else None,
        inherited_designs=sorted(start.card.seen_designs()) if start else [],
        architecture=asdict(recipe.architecture),
        sampler={"name": recipe.sampler, "evaluations": recipe.evaluations},
        **({"resolution": resolution} if data is None else data.description()),
    )
    parameters = {
        "task": "pretrain",
        "recipe": recipe.name,
        "resolution": card.resolution,
        "parent": card.parent,
        "data_hash": card.data.hash if card.data else f"fresh cells of {recipe.designs} designs",
    }
    with ExitStack() as stack:
        run = job.open_run(stack, schedule, parameters | card.architecture)
        if data is None:
            team = Team(devices, partial(FreshCells, recipe.designs, card.resolution, job.seed))
            source, law = team.source(devices[0]), None
        else:
            source, law = data.source(recipe, run, job.seed, devices[0])
            # The other processes read the sketch from the run's folder, and report to nobody.
            unwatched = Run(run.folder.parent, run.record["parameters"], None)
            team = Team(devices, partial(_stored_cells, data, recipe, unwatched, job.seed))
        denoiser, schedule = job.train(run, "Pretraining", network.to(devices[0]), source, schedule, team=team)
        training = {"recipe": recipe.name, **asdict(schedule)}
        model = DiffusionModel(card.model_copy(update={"training": training}), denoiser, law)
        run.update(finished=True, model=model.version())
    return model


def _stored_cells(data: TrainingSet, recipe: Recipe, run: Run, seed: int, device: torch.device) -> BatchSource:
    return data.source(recipe, run, seed, device)[0]


def _first_network(recipe: Recipe, start: Model | None, seed: int) -> Denoiser:
    network = build_denoiser(recipe.architecture, seed)
    if start is not None:
        if not isinstance(start, DiffusionModel) or start.denoiser.architecture != recipe.architecture:
            raise InputError(f"--from is not a prior of the recipe '{recipe.name}'. Give one, or its --recipe.")
        network.load_state_dict(start.denoiser.state_dict())
    if isinstance(network, LogitDenoiser):
        with torch.no_grad():
            network.code.copy_(typical_code())
    return network
