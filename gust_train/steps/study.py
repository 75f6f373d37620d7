"""The paper's synthetic study. Each stage leaves a folder, and is skipped while that folder is up to date."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gust_train.devices import choose_device
from gust_train.errors import InputError
from gust_train.fitting.baselines import baseline
from gust_train.fitting.finetuning import finetune
from gust_train.fitting.job import Job
from gust_train.fitting.loading import load_model
from gust_train.fitting.pretraining import pretrain
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.files import read_cells, write_cellset
from gust_train.models.folder import CARD
from gust_train.models.model import Model
from gust_train.outputs import check_output_folder, replacing_folder
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress
from gust_train.reports.pages import REPORT
from gust_train.robust.comparison import Comparison, with_evaluations
from gust_train.robust.uncertainty import Question
from gust_train.steps.evaluation import is_written, write_evaluation
from gust_train.steps.study_sizes import StudySize, size_named
from gust_train.steps.training import tracked_training
from gust_train.synthesis.simulation import synthesize

OUTPUT_KIND = "study"
_PROCESS = "paper-target"
_SETTINGS, _CELLS = "study.txt", "cells.npz"


@through_s3(resumable=True)
def study(
    size_name: str, out: Path, *, seed: int, device: str | None, progress: Progress, announce: Callable[[str], None]
) -> Path:
    """Returns the report. `announce` is given a line for each stage."""
    size = size_named(size_name)
    choose_device(device)
    cells = _cells(size, f"--size {size_name} --seed {seed}", out, seed, device)
    printed = cells.select(np.arange(size.training_designs))

    def stage(name: str, fit: Callable[..., Model], job: Job, parent: Model | None = None) -> Model:
        folder, parent_version = out / name, parent.version() if parent else None
        done = (folder / CARD).is_file() and load_model(folder, device=device).card.parent == parent_version
        announce(f"{name}: {'already done' if done else 'training'}")
        if not done:
            with tracked_training(folder, replace(job, seed=seed, device=device, progress=progress)) as training:
                training.save(fit(job=training.job), folder)
        return load_model(folder, device=device)

    priors: dict[str, Model] = {}
    models: dict[str, Model] = {}
    tune = partial(finetune, printed, printer="Simulated printer", resin=_PROCESS, resolution=size.resolution)
    # The paper has no folds, so all of its time goes to the one model.
    for recipe, folds, batch in ((size.default, size.folds, None), (size.paper, 0, size.paper_batch)):
        before, after = (replace(job, batch=batch or job.batch) for job in (size.pretraining, size.finetuning))
        prior = stage(f"{recipe.name}-prior", partial(pretrain, recipe=recipe, resolution=size.resolution), before)
        tuned = stage(recipe.name, partial(tune, start=prior, folds=folds), after, prior)
        priors[recipe.name] = prior
        models |= with_evaluations({recipe.name: tuned}, recipe.evaluations)
    for kind, job in (("direct", size.finetuning), ("grf", Job()), ("morphology", Job())):
        models[kind] = stage(kind, partial(baseline, kind, printed, folds=size.folds, resolution=size.resolution), job)

    comparison = Comparison.of(cells, models, priors[size.default.name], Question(size.samples, seed=seed))
    done = is_written(comparison, out / "evaluation")
    announce(f"evaluation: {'already done' if done else 'scoring'}")
    if not done:
        write_evaluation(comparison, out / "evaluation", progress)
    return out / "evaluation" / REPORT


def _cells(size: StudySize, settings: str, out: Path, seed: int, device: str | None) -> CellSet:
    """The training designs and then the test designs, in one set, so that the evaluation can look for copies."""
    check_output_folder(out, OUTPUT_KIND)
    if (out / _SETTINGS).is_file():
        if (earlier := (out / _SETTINGS).read_text(encoding="utf-8").strip()) != settings:
            raise InputError(f"{out} holds a study with {earlier}. Give those options to resume it, or a new folder.")
        if (out / _CELLS).is_file():
            return read_cells(out / _CELLS)
    designs = generate_designs(size.training_designs + size.test_designs, resolution=size.resolution, seed=seed)
    copies = max(size.training_copies, size.samples)
    made = synthesize(designs, _PROCESS, copies, seed=seed, block_size=1, device=device)
    wanted = np.where(made.design < size.training_designs, size.training_copies, size.samples)
    kept = np.arange(len(wanted)) % copies < wanted
    cells = replace(designs, fabricated=made.fabricated[kept], design=made.design[kept])
    with replacing_folder(out, OUTPUT_KIND) as draft:
        write_cellset(cells, draft / _CELLS)
        (draft / _SETTINGS).write_text(f"{settings}\n", encoding="utf-8")
    return cells
