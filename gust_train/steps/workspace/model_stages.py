"""The stages that train and score models, with the figures that `dvc metrics` and `dvc plots` show."""

import json
from pathlib import Path

from gust_train.diffusion.run import RECORD
from gust_train.errors import InputError
from gust_train.evaluation.results import by_design
from gust_train.fitting.job import Job
from gust_train.fitting.loading import PRIOR_FOLDER
from gust_train.fitting.trials import Search
from gust_train.mechanics.material import Material
from gust_train.models.card import ProcessName
from gust_train.outputs import csv_writer
from gust_train.platform.parameters import PARAMS, PRIOR
from gust_train.reports.evaluation import cautions, headlines
from gust_train.reports.pages import REPORT
from gust_train.reports.sweep import FIGURES
from gust_train.robust.comparison import question_asked
from gust_train.steps import evaluation, training
from gust_train.steps import sweep as sweeping
from gust_train.steps.copying import copy
from gust_train.steps.workspace.context import Context

_METRICS = ("distance", "shape", "crps", "inside_calibrated")


def pretrain(context: Context) -> str:
    options = context.parameters.pretrain
    start = PRIOR_FOLDER if options.start == "prior" else None
    if options.steps == 0:
        if start is None or options.recipe != "default":
            raise InputError(f"{PARAMS}: pretrain: 0 steps serve only the prior in the package. Give steps, or null.")
        copy(start, PRIOR)
        return f"Copied the prior in the package to {PRIOR}."
    job = Job(
        options.steps,
        None,
        options.batch,
        options.learning_rate,
        options.seed,
        context.device,
        progress=context.progress,
    )
    model = training.pretrain(
        None, PRIOR, recipe=options.recipe, start=start, resolution=options.resolution, solid=None, job=job
    )
    return f"Wrote {PRIOR}: version {model.version()}."


def sweep(context: Context) -> str:
    options, places = context.parameters.sweep, context.places
    swept = sweeping.sweep(
        places.training,
        places.model,
        ProcessName(**context.parameters.processes[context.key].model_dump()),
        search=Search(options.trials, options.freezes, options.learning_rates),
        compute=context.compute,
        start=PRIOR,
        folds=options.folds,
        resolution=options.resolution,
        job=Job(
            options.steps, batch=options.batch, seed=options.seed, device=context.device, progress=context.progress
        ),
    )
    context.write_metrics("sweep", json.loads((places.model / FIGURES).read_bytes()))
    _write_loss(places.model, swept.trained.model.version(), places.results / "loss.csv")
    registered = f", registered as {swept.trained.version}" if swept.trained.version else ""
    return f"{swept.race.headline()}\nWrote {places.model}{registered}.\n{swept.trained.model.card.standing()}"


def evaluate(context: Context) -> str:
    """On all the cells: designs that the model trained on are checked for copying, and the others scored."""
    options, places = context.parameters.evaluate, context.places
    question = question_asked(
        options.samples, Material(options.youngs, options.poisson, options.plane), options.seed, None
    )
    scored = evaluation.evaluate(
        places.cells,
        [places.model, PRIOR],
        places.report,
        question,
        source=PRIOR,
        evaluations=None,
        solid=None,
        device=context.device,
        progress=context.progress,
    )
    model, prior = scored.summary
    metrics = {}
    for score in _METRICS:
        # The prior has seen none of the designs, and is averaged over the same ones as the model.
        own, priors = (by_design(scored.results, label, score) for label in (model, prior))
        for name, values in (("model", own), ("prior", priors)):
            if shared := [values[design].value for design in own if design in values]:
                metrics[f"{name}_{score}"] = sum(shared) / len(shared)
    own, priors = (by_design(scored.results, label, "distance") for label in (model, prior))
    context.write_metrics("evaluate", {"test_designs": len(own), **metrics})
    with csv_writer(places.results / "distances.csv", ("design", "model", "prior")) as table:
        table.writerows((design, own[design].value, priors[design].value) for design in own if design in priors)
    return "\n".join([*headlines(scored), *cautions(scored), f"Wrote {places.report / REPORT}."])


def _write_loss(model: Path, version: str, out: Path) -> None:
    """The curve of the run that made the model, among those of its trials and folds."""
    records = [json.loads(file.read_bytes()) for file in model.glob(f"runs/*/{RECORD}")]
    curve = next(record["curves"] for record in records if record.get("model") == version and record["curves"])
    with csv_writer(out, ("step", "loss")) as table:
        table.writerows(curve)
