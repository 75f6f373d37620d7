"""A sweep, beside the one fine-tune that it would replace."""

from functools import partial

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.commands import Baseline, start_commands, time_job
from benchmarks.speed.inputs import Inputs, as_options, score_text

_DESIGNS, _SAMPLES = 4, 128


def run(bench: Bench) -> None:
    inputs, trials, steps = Inputs(bench), bench.sized(4, 1), bench.sized(40, 2)
    settings = inputs.default_settings() | {"folds": 2}
    cells = gust.read_cells(inputs.printed())
    inputs.warm_up()
    start_commands(
        f"Two folds, on the cells of the default fine-tune, scored on {_DESIGNS} unseen designs with {_SAMPLES} "
        "samples. Peak memory leaves out Ray's workers. The whole grid at its default length is not timed."
    )

    def scored(model: gust.Model) -> str:
        return score_text(inputs.scores(model, _DESIGNS, _SAMPLES))

    settings.pop("steps", None)
    time_job(
        f"`sweep`, {trials} × {steps} steps",
        f"sweep {inputs.printed()} {as_options(settings)} --steps {steps} --trials {trials} --out swept",
        lambda _: scored(gust.load_model("swept")),
        partial(gust.sweep, cells, search=gust.Search(trials), job=gust.Job(steps), **settings),
        Baseline("`finetune` as long", partial(inputs.finetune, steps=steps, **settings), scored),
        warm_up=False,
    )
