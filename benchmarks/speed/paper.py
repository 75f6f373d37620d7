"""How soon default fine-tuning reaches the best score of the paper's recipe."""

from dataclasses import replace
from functools import partial

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import KEPT, Inputs
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import timed
from benchmarks.trials import PAPER_EVALUATIONS, PAPER_JOB, kept
from gust_train.steps.study_sizes import SIZES

_DESIGNS, _SAMPLES = 4, 128
_DEFAULT_STEPS = (3, 10, 30, 100, 300)


def paper_prior(bench: Bench) -> gust.Model:
    if bench.options.paper_prior:
        return gust.load_model(bench.options.paper_prior)
    size, minutes = SIZES[bench.sized("laptop", "smoke")], bench.options.paper_minutes
    job = replace(bench.sized(gust.Job(minutes=minutes), size.pretraining), batch=size.paper_batch)
    pretrain = partial(gust.pretrain, recipe=size.paper, resolution=size.resolution, job=job)
    return kept(KEPT, f"paper-prior-{minutes:g}", pretrain)


def run(bench: Bench) -> None:
    inputs, prior = Inputs(bench), paper_prior(bench)
    longest, evaluations = bench.sized((bench.options.paper_steps, PAPER_EVALUATIONS), (1, 2))
    inputs.printed()
    inputs.warm_up()
    start_table(
        "Every row is measured: the Python function, on the same cells, without folds, scored on "
        f"{_DESIGNS} unseen designs with {_SAMPLES} samples. The paper's recipe is scaled down to suit a CPU, as in "
        f"`gust study --size laptop`. Its prior had {prior.card.training['steps']:,} steps of "
        f"{prior.card.training['batch']} cells, far fewer than the paper's or the shipped one, and it samples in "
        f"{evaluations} steps. So this is no verdict on the recipe at full size. The default's fine-tunes grow "
        "until one has as low a distance.",
        *("recipe", "steps", "seconds", "distance", "shape"),
    )

    def measured(name: str, steps: int, start: gust.Model | None = None) -> tuple[float, float]:
        job = PAPER_JOB if start else gust.Job()
        seconds, model = timed(partial(inputs.finetune, job=job, start=start, steps=steps, folds=0))
        scores = inputs.scores(model.with_evaluations(evaluations) if start else model, _DESIGNS, _SAMPLES)
        print_row(name, f"{steps:,}", figure(seconds), *(f"{scores[each]:.3f}" for each in ("distance", "shape")))
        return scores["distance"], seconds

    lengths = sorted({max(longest // share, 1) for share in (9, 3, 1)})
    best, theirs = min(measured("the paper's", steps, prior) for steps in lengths)
    for steps in bench.sized(_DEFAULT_STEPS, (2,)):
        distance, ours = measured("default", steps)
        if distance <= best:
            break
    bench.target(
        "fine-tuning",
        "the best score of the paper's recipe in a tenth of its time",
        f"{distance:.2f} in {ours:.0f} s; the recipe, scaled down, {best:.2f} in {theirs:.0f} s",
        distance <= best and ours <= theirs / 10,
        cores=2,
    )
