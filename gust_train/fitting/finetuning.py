"""Fitting a diffusion model to one process: on all its cells, and again on folds of them to verify it."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

from gust_train.devices import choose_device
from gust_train.diffusion.batches import in_views
from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.freezing import parse_freeze
from gust_train.diffusion.model import KIND, DiffusionModel
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.recipes import Recipe, recipe_named
from gust_train.diffusion.run import Run
from gust_train.diffusion.settings import Schedule
from gust_train.diffusion.trimming import fit_trim
from gust_train.errors import InputError
from gust_train.fitting.folds import DEFAULT_FOLDS, calibrate, split
from gust_train.fitting.job import Job
from gust_train.fitting.loading import PRIOR_FOLDER, load_model
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import ModelCard, ProcessName
from gust_train.models.model import Model, agreed_cell_mm


def finetune(
    cells: CellSet,
    *,
    printer: str,
    resin: str,
    setting: str = "default",
    start: Model | None = None,
    freeze: str = "none",
    folds: int = DEFAULT_FOLDS,
    resolution: int | None = None,
    cell_mm: float | None = None,
    job: Job = Job(),
) -> DiffusionModel:
    """A model of the process that made the cells, from `start` or else the prior in the package."""
    for option, name in (("printer", printer), ("resin", resin), ("setting", setting)):
        if not name.strip():
            raise InputError(f"--{option} is empty. Give a name that you will know the model by.")
    start = start or load_model(PRIOR_FOLDER, device=job.device)
    if not isinstance(start, DiffusionModel):
        raise InputError(f"A '{start.card.kind}' model has no network to fine-tune. Start from a diffusion model.")
    cells = replace(cells, cell_mm=agreed_cell_mm(start.card.cell_mm, cells.cell_mm, cell_mm))
    return fit_network(
        TrainingSet.of(cells, start.denoiser.architecture, resolution),
        start.denoiser,
        recipe_named(start.card.training["recipe"]),
        job,
        freeze=freeze,
        folds=folds,
        process=ProcessName(printer=printer, resin=resin, setting=setting),
        parent=start,
    )


def fit_network(
    data: TrainingSet,
    network: Denoiser,
    recipe: Recipe,
    job: Job,
    *,
    freeze: str = "none",
    folds: int = DEFAULT_FOLDS,
    process: ProcessName | None = None,
    parent: Model | None = None,
) -> DiffusionModel:
    device = choose_device(job.device)
    schedule = job.schedule(recipe.finetuning_for(len(data.cells.fabricated)), freeze)
    # Oblong tiles have no quarter turns.
    views = recipe.views if data.cells.shape[0] == data.cells.shape[1] else min(recipe.views, 4)
    network = _extended(network, freeze, views, job.seed).to(device)
    card = ModelCard(
        kind=KIND,
        process=process,
        parent=parent.version() if parent else None,
        inherited_designs=sorted(parent.card.seen_designs()) if parent else [],
        architecture=asdict(network.architecture),
        sampler={"name": recipe.sampler, "evaluations": recipe.evaluations},
        **data.description(),
    )
    held_out = split(data.cells, folds, card.inherited_designs)
    parameters: dict[str, Any] = {
        "task": "finetune" if parent else "direct",
        "recipe": recipe.name,
        "resolution": card.resolution,
        "data_hash": data.hash,
        "parent": card.parent,
        "folds": len(held_out),
        **(process.model_dump() if process else {}),
    }

    def trained(run: Run, task: str, part: TrainingSet, job: Job, schedule: Schedule) -> DiffusionModel:
        source, law = part.source(recipe, run, job.seed, device)
        share = 1 / (1 + len(held_out))
        denoiser, used = job.train(run, task, network, in_views(source, views), schedule, share)
        fields: dict[str, Any] = {"training": {"recipe": recipe.name, **asdict(used)}}
        if recipe.trims:
            if "trim" not in run.record:
                run.update(trim=asdict(fit_trim(denoiser, source, recipe.evaluations, job.seed)))
            fields["sampler"] = card.sampler | {"trim": run.record["trim"]}
        return DiffusionModel(card.model_copy(update=fields), denoiser, law)

    with ExitStack() as stack:
        run = job.open_run(stack, schedule, parameters)
        model = trained(run, "Fine-tuning", data, job, schedule)
        # The folds train for as many steps as the model that they stand in for.
        fold_job, fold_schedule = replace(job, minutes=None), replace(schedule, steps=model.card.training["steps"])

        def fit_fold(part: TrainingSet, number: int) -> DiffusionModel:
            name = f"fold {number} of {len(held_out)}"
            fold_run = fold_job.open_run(stack, fold_schedule, parameters | {"part": name})
            fold_run.record["within"] = run.record["id"]
            fold_model = trained(fold_run, f"Fine-tuning {name}", part, fold_job, fold_schedule)
            fold_run.update(finished=True)
            return fold_model

        model.card = model.card.model_copy(
            update={"calibration": calibrate(data, held_out, fit_fold, job.seed, job.progress)}
        )
        checked = model.card.verification
        names = ("distance", "crps", "below", "above") if checked else ()
        scores = {f"out_of_fold_{name}": getattr(checked, name).value for name in names}
        run.update(finished=True, model=model.version(), scores=scores)
    return model


def _extended(network: Denoiser, freeze: str, views: int, seed: int) -> Denoiser:
    """A copy, with the adapters that the freeze strategy asks for and fresh codes for the views."""
    rank = parse_freeze(freeze, network.architecture).adapter_rank
    extended = build_denoiser(replace(network.architecture, adapter_rank=rank, views=views), seed)
    inherited = {name: value for name, value in network.state_dict().items() if name != "view_codes"}
    extended.load_state_dict(extended.state_dict() | inherited)
    return extended
