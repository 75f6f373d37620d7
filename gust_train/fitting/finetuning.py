"""Fitting a diffusion model to one process: on all its cells, and again on folds of them to verify it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Any

from numpy import ndarray
from torch import Tensor

from gust_train.devices import choose_device
from gust_train.diffusion.batches import BatchSource, in_views
from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.freezing import parse_freeze
from gust_train.diffusion.keeping import Keeper
from gust_train.diffusion.model import KIND, DiffusionModel
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.recipes import Recipe, recipe_named
from gust_train.diffusion.run import Run, run_name
from gust_train.diffusion.settings import Schedule
from gust_train.diffusion.trainer import Trainer
from gust_train.diffusion.training import steps_per_minute
from gust_train.diffusion.trimming import fit_trim
from gust_train.errors import InputError
from gust_train.fitting.folds import DEFAULT_FOLDS, Comparison, calibration_from, compared, split
from gust_train.fitting.job import Job
from gust_train.fitting.loading import PRIOR_FOLDER, load_model
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import ModelCard, ProcessName
from gust_train.models.model import Model, agreed_cell_mm
from gust_train.threads import on_device

WHOLE = 0
"""The number of the training that holds no design out. Folds count from 1."""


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
    process = ProcessName(printer=printer, resin=resin, setting=setting)
    start = start or load_model(PRIOR_FOLDER, device=job.device)
    return Fitting.from_model(start, cells, process, folds, resolution, cell_mm).fit(job, freeze)


def fit_network(
    data: TrainingSet, network: Denoiser, recipe: Recipe, job: Job, *, folds: int = DEFAULT_FOLDS
) -> DiffusionModel:
    """A model from a network that has no model of its own, such as one of random weights."""
    return Fitting(data, network, recipe, split(data.cells, folds)).fit(job)


@dataclass(frozen=True)
class Fitting:
    """All that a model's trainings have in common, whatever their length, rate and freeze strategy."""

    data: TrainingSet
    network: Denoiser
    recipe: Recipe
    folds: list[ndarray]
    """The designs that each fold holds out."""
    process: ProcessName | None = None
    parent: str | None = None
    inherited_designs: list[str] = field(default_factory=list)
    sketches: Mapping[int, dict[str, Tensor]] = field(default_factory=dict)
    """By the training's number. Those that are missing are fitted when they are needed."""

    @classmethod
    def from_model(
        cls,
        start: Model,
        cells: CellSet,
        process: ProcessName,
        folds: int,
        resolution: int | None,
        cell_mm: float | None,
    ) -> "Fitting":
        for option, name in process.model_dump().items():
            if not name.strip():
                raise InputError(f"--{option} is empty. Give a name that you will know the model by.")
        if not isinstance(start, DiffusionModel):
            raise InputError(f"A '{start.card.kind}' model has no network to fine-tune. Start from a diffusion model.")
        cells = replace(cells, cell_mm=agreed_cell_mm(start.card.cell_mm, cells.cell_mm, cell_mm))
        data, seen = TrainingSet.of(cells, start.denoiser.architecture, resolution), sorted(start.card.seen_designs())
        recipe = recipe_named(start.card.training["recipe"])
        return cls(data, start.denoiser, recipe, split(data.cells, folds, seen), process, start.version(), seen)

    def schedule(self, job: Job, freeze: str = "none") -> Schedule:
        return job.schedule(self.recipe.finetuning_for(self.data.cell_count()), freeze)

    def part(self, number: int) -> TrainingSet:
        cells = self.data if number == WHOLE else self.data.without(self.folds[number - 1])
        return replace(cells, sketch=self.sketches.get(number))

    def parameters(self, number: int = WHOLE) -> dict[str, Any]:
        return {
            "task": "finetune" if self.parent else "direct",
            "recipe": self.recipe.name,
            "resolution": self.data.cells.shape[0],
            "data_hash": self.data.hash,
            "parent": self.parent,
            "folds": len(self.folds),
            **(self.process.model_dump() if self.process else {}),
            **({} if number == WHOLE else {"part": f"fold {number} of {len(self.folds)}"}),
        }

    def run_name(self, job: Job, freeze: str, number: int) -> str:
        """The folder of a training in the job's workspace."""
        return run_name(job.run_parameters(self.schedule(job, freeze), self.parameters(number)))

    def fit(self, job: Job, freeze: str = "none", within: str | None = None) -> DiffusionModel:
        """The verified model. `within` is the id of a run to file it under."""
        parse_freeze(freeze, self.network.architecture)
        with ExitStack() as stack:
            run = self._open_run(stack, job, freeze, WHOLE, within)
            # The folds' records name this one, so it has to exist first.
            run.update()
            whole, fold_job = cache(partial(self._trained, run, job, freeze, WHOLE)), job
            if job.minutes is not None:
                # The folds train for as many steps as the model that they stand in for.
                fold_job = replace(job, minutes=None, steps=whole().card.training["steps"])
            folds = [partial(self._verified, fold_job, freeze, number + 1, run) for number in range(len(self.folds))]
            trainings: list[Callable[[], Any]] = [whole, *folds]
            model, *comparisons = on_device(choose_device(job.device), lambda training: training(), trainings)
            calibration = calibration_from(self.data.cells, self.folds, comparisons)
            model.card = model.card.model_copy(update={"calibration": calibration})
            run.update(finished=True, model=model.version(), scores=model.card.out_of_fold_scores())
        return model

    def fit_fold(self, job: Job, freeze: str, number: int, within: str | None = None) -> DiffusionModel:
        with ExitStack() as stack:
            run = self._open_run(stack, job, freeze, number, within)
            model = self._trained(run, job, freeze, number)
            run.update(finished=True)
        return model

    def steps_per_minute(self, job: Job) -> float:
        with ExitStack() as stack:
            run, device = self._open_run(stack, job, "none", WHOLE, None), choose_device(job.device)
            source, _ = self.part(WHOLE).source(self.recipe, run, job.seed, device)
            network = self._extended("none", job.seed).to(device)
            return steps_per_minute(Trainer(network, self._in_views(source), self.schedule(job)))

    def _verified(self, job: Job, freeze: str, number: int, whole: Run) -> list[Comparison]:
        def progress(task: str, done: int, total: int) -> None:
            job.progress(f"{task} fold {number} of {len(self.folds)}", done, total)

        model = self.fit_fold(job, freeze, number, whole.record["id"])
        return compared(model, self.data.cells, self.folds[number - 1], job.seed, progress, Keeper(whole, "held-out"))

    def _open_run(self, stack: ExitStack, job: Job, freeze: str, number: int, within: str | None) -> Run:
        run = job.open_run(stack, self.schedule(job, freeze), self.parameters(number))
        if within is not None:
            run.record["within"] = within
        return run

    def _trained(self, run: Run, job: Job, freeze: str, number: int) -> DiffusionModel:
        recipe, device = self.recipe, choose_device(job.device)
        network = self._extended(freeze, job.seed).to(device)
        source, law = self.part(number).source(recipe, run, job.seed, device)
        task = "Fine-tuning" if number == WHOLE else f"Fine-tuning fold {number} of {len(self.folds)}"
        share = 1 / (1 + len(self.folds))
        denoiser, used = job.train(run, task, network, self._in_views(source), self.schedule(job, freeze), share)
        sampler: dict[str, Any] = {"name": recipe.sampler, "evaluations": recipe.evaluations}
        if recipe.trims:
            if "trim" not in run.record:
                trim = fit_trim(denoiser, source, recipe.evaluations, job.seed, used.steps, Keeper(run, "trim"))
                run.update(trim=asdict(trim))
            sampler["trim"] = run.record["trim"]
        card = ModelCard(
            kind=KIND,
            process=self.process,
            parent=self.parent,
            inherited_designs=self.inherited_designs,
            architecture=asdict(network.architecture),
            sampler=sampler,
            training={"recipe": recipe.name, **asdict(used)},
            **self.data.description(),
        )
        return DiffusionModel(card, denoiser, law)

    def _views(self) -> int:
        # Oblong tiles have no quarter turns.
        height, width = self.data.cells.shape
        return self.recipe.views if height == width else min(self.recipe.views, 4)

    def _in_views(self, source: BatchSource) -> BatchSource:
        return in_views(source, self._views())

    def _extended(self, freeze: str, seed: int) -> Denoiser:
        """A copy of the network, with the adapters that the freeze strategy asks for and fresh codes for the views."""
        architecture = self.network.architecture
        rank = parse_freeze(freeze, architecture).adapter_rank
        extended = build_denoiser(replace(architecture, adapter_rank=rank, views=self._views()), seed)
        inherited = {name: value for name, value in self.network.state_dict().items() if name != "view_codes"}
        extended.load_state_dict(extended.state_dict() | inherited)
        return extended
