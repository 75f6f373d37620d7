"""`gust pipeline run` beside the same work in one process, with MLflow and without."""

import os
import sys
from contextlib import chdir
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import GUST, launch


def steps(profile: str) -> None:
    """What the components call."""
    from gust_train.progress import silent
    from gust_train.steps.pipeline import judging, learning, planning, scratch
    from gust_train.steps.pipeline.order import Order

    os.environ["GUST_STORAGE"] = "storage"
    printed, test, prior, model, report = map(Path, ("printed", "test", "prior", "model", "report.html"))
    entry = planning.plan_from_scratch("run", Order(profile=profile))
    scratch.synthesize(profile, 0, entry.code, printed, test, silent)
    scratch.pretrain(profile, 0, entry.code, prior, silent)
    learning.sweep(entry, printed, prior, model, report, False, silent)
    judging.evaluate(entry, test, model, report, silent)
    judging.promote(entry, model, report, silent)


def library(profile: str) -> None:
    """The same training, scores and gate, with no tracking, registry or storage."""
    import gust_train as gust
    from gust_train.fitting.trials import Search
    from gust_train.platform.sweeping import sweep
    from gust_train.progress import silent
    from gust_train.reports.evaluation import write_evaluation_page
    from gust_train.robust.comparison import Comparison
    from gust_train.robust.evaluation import evaluate
    from gust_train.robust.gate import judge
    from gust_train.robust.uncertainty import Question
    from gust_train.steps.pipeline import scratch, storage
    from gust_train.steps.pipeline.profiles import PROFILES

    sizes = PROFILES[profile]
    scratch.synthesize(profile, 0, storage.code_hash(), Path("printed"), Path("test"), silent)
    printed, test = (gust.read_cells(Path(name, storage.CELLS)) for name in ("printed", "test"))
    before, after = (gust.Job(each.steps, batch=each.batch) for each in (sizes.pretraining, sizes.finetuning))
    prior = gust.pretrain(recipe=scratch.recipe_of(sizes), resolution=sizes.resolution, job=before)
    settings = {"search": Search(sizes.trials), "folds": sizes.folds, "resolution": sizes.resolution}
    model = sweep(printed, printer="P", resin="R", start=prior, job=after, report="sweep.html", **settings).model
    shipped = gust.load_model("prior")
    comparison = Comparison.of(test, {"model": model, "prior": shipped}, shipped, Question(sizes.samples))
    write_evaluation_page(Path("evaluation.html"), evaluate(comparison))
    judge(model, None).objections()
    if "mlflow" in sys.modules:
        sys.exit("MLflow was imported, so this is no measure of the work without it.")


def call(function: str, profile: str) -> list[str]:
    return [sys.executable, "-c", f"from {__name__} import {function}; {function}({profile!r})"]


def run(bench: Bench) -> None:
    # Imported here, since the other functions are timed with their imports.
    from benchmarks.speed.inputs import Inputs

    profile = bench.options.profile
    Inputs(bench).warm_up()
    start_table(
        f"The profile `{profile}`, from start to exit. Each way starts in an empty folder, so those with MLflow also "
        "create its database. CPU time leaves out Ray's workers, which only a profile with several trials starts.",
        *("way", "seconds", "CPU seconds", "peak GB"),
    )

    def row(name: str, folder: str, command: list) -> None:
        Path(folder).mkdir(exist_ok=True)
        with chdir(folder):
            cost = launch(command)
        print_row(name, figure(cost.seconds), figure(cost.cpu_seconds), cost.gigabytes)

    row("the library alone", "library", call("library", profile))
    row("the steps, with MLflow and the registry", "steps", call("steps", profile))
    row("`gust pipeline run`", "command", [GUST, "pipeline", "run", "--profile", profile, "--out", "run"])
    row("`gust pipeline fetch` of that run", "command", [GUST, "pipeline", "fetch", "run", "--out", "fetched"])
