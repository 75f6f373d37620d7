"""What a run from scratch begins with: simulated prints, and a prior. Both depend on their arguments alone."""

import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from gust_train.diffusion.recipes import Recipe, recipe_named
from gust_train.diffusion.run import RECORD
from gust_train.fitting.job import Job
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.files import write_cellset
from gust_train.progress import Progress
from gust_train.steps import training
from gust_train.steps.pipeline.ledger import Metrics
from gust_train.steps.pipeline.profiles import Profile, profile_named
from gust_train.steps.pipeline.storage import CELLS, Findings, check_code, make_once, storage, work_folder
from gust_train.synthesis import simulation

_CELLS_A_BLOCK = 4

logger = logging.getLogger(__name__)


def synthesize(profile: str, seed: int, code: str, printed: Path, test: Path, progress: Progress) -> Metrics:
    logger.info("Synthesis")
    check_code(code)
    sizes = profile_named(profile)
    designs = generate_designs(sizes.printed_designs + sizes.test_designs, resolution=sizes.resolution or 64, seed=seed)
    seen, unseen = np.split(np.arange(len(designs.nominal)), [sizes.printed_designs])
    # A test cell is a block of its own, so that the cells show all of the process's scatter.
    for folder, part, copies, block in (
        (printed, seen, sizes.copies, _CELLS_A_BLOCK),
        (test, unseen, sizes.samples, 1),
    ):
        cells = simulation.synthesize(
            designs.select(part), sizes.process, copies, seed=seed, block_size=block, progress=progress
        )
        write_cellset(cells, folder / CELLS)
    return {"printed_cells": len(seen) * sizes.copies, "test_cells": len(unseen) * sizes.samples}


def pretrain(profile: str, seed: int, code: str, prior: Path, progress: Progress) -> Metrics:
    logger.info("Pretraining")
    check_code(code)
    sizes = profile_named(profile)
    job = Job(steps=sizes.pretraining.steps, batch=sizes.pretraining.batch, seed=seed, progress=progress)

    def train(out: Path) -> Findings:
        recipe = recipe_of(sizes)
        training.pretrain(None, out, recipe=recipe, start=None, resolution=sizes.resolution, solid=None, job=job)
        (record,) = (json.loads(file.read_bytes()) for file in out.glob(f"runs/*/{RECORD}"))
        return Findings(metrics={"steps": record["steps"], "loss": record["curves"][-1]["loss"]})

    return make_once(train, storage() / work_folder("prior", profile, seed), prior).metrics


def recipe_of(sizes: Profile) -> Recipe:
    recipe = recipe_named(sizes.recipe)
    return replace(recipe, designs=sizes.pretraining_designs or recipe.designs)
