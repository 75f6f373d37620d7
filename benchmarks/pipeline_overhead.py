"""What the platform adds: `gust pipeline run` beside the same work in one process, with MLflow and without.

python benchmarks/pipeline_overhead.py [--profile smoke|laptop] [--rounds N]

Each way starts in an empty folder, so those with MLflow also create its database. CPU time leaves out Ray's workers,
which only a profile with several trials starts: for such a one, read the elapsed time.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GUST = Path(sys.executable).with_name("gust")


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


def timed(command: list[str | Path]) -> tuple[float, float]:
    """Seconds elapsed, and of CPU in the process and all that it has waited for."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_TRACKING")}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed.")
        return time.perf_counter() - started, usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--profile", default="smoke")
    parser.add_argument("--rounds", type=int, default=1, help="the median of this many is shown")
    parser.add_argument("--only", choices=["steps", "library"], help="just do that work, in the current folder")
    options = parser.parse_args()
    if options.only:
        return {"steps": steps, "library": library}[options.only](options.profile)
    own = [sys.executable, Path(__file__).resolve(), "--profile", options.profile, "--only"]
    ways = {
        "the library alone": [*own, "library"],
        "the steps, with MLflow and the registry": [*own, "steps"],
        "`gust pipeline run`": [GUST, "pipeline", "run", "--profile", options.profile, "--out", "run"],
    }
    # Compiles the kernels, which happens once after installation.
    timed([*own[:2], "--only", "library"])
    rounds = [[timed(command) for command in ways.values()] for _ in range(options.rounds)]
    print("| way | elapsed seconds | CPU seconds |\n| --- | --- | --- |")
    for name, times in zip(ways, zip(*rounds, strict=True), strict=True):
        elapsed, cpu = map(statistics.median, zip(*times, strict=True))
        print(f"| {name} | {elapsed:.1f} | {cpu:.1f} |")


if __name__ == "__main__":
    main()
