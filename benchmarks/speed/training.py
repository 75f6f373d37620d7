"""The commands that make a model, on few cells or for few steps."""

import json
from functools import partial
from pathlib import Path

import numpy as np

import gust_train as gust
from benchmarks import trials
from benchmarks.bench import Bench
from benchmarks.speed.commands import start_commands, time_job
from benchmarks.speed.inputs import PROCESS, Inputs, as_options, kept_cells, score_text

_DESIGNS, _SAMPLES = 4, 64


def last_loss(_: str) -> str:
    (record,) = (json.loads(path.read_bytes()) for path in Path("pretrained").glob("runs/*/run.json"))
    return f"loss {np.mean([point['loss'] for point in record['curves'][-5:]]):.4f}"


def run(bench: Bench) -> None:
    inputs, steps = Inputs(bench), bench.sized(20, 2)
    small = inputs.printed() if bench.smoke else kept_cells("small", partial(trials.training_cells, PROCESS, "5x9"))
    cells, resolution = gust.read_cells(small), inputs.resolution
    size, short = f"{len(cells.fabricated)} cells", {"folds": 0, "resolution": resolution}
    inputs.warm_up()
    start_commands(
        f"Cells are from `{PROCESS}`, and there are no folds. Models are scored on {_DESIGNS} unseen designs with "
        f"{_SAMPLES} samples. The baseline models are fine-tuning's peers. The default fine-tune has its own table."
    )

    def scored(folder: str, _: str) -> str:
        return score_text(inputs.scores(gust.load_model(folder), _DESIGNS, _SAMPLES))

    time_job(
        f"`pretrain`, {steps} steps",
        f"pretrain {bench.sized('', small)} --steps {steps} --resolution {resolution} --out pretrained",
        last_loss,
        partial(gust.pretrain, bench.sized(None, cells), resolution=resolution, job=gust.Job(steps)),
        warm_up=False,
    )
    settings = inputs.default_settings() | short | {"steps": steps}
    time_job(
        f"`finetune`, {size}, {steps} steps",
        f"finetune {small} {as_options(settings)} --out tuned",
        partial(scored, "tuned"),
        partial(inputs.finetune, small, **settings),
        warm_up=False,
    )
    for kind, length in (("direct", {"steps": steps}), ("grf", {}), ("morphology", {})):
        time_job(
            f"`baseline {kind}`, {size}" + f", {steps} steps" * bool(length),
            f"baseline {kind} {small} {as_options(short | length)} --out {kind}",
            partial(scored, kind),
            partial(gust.baseline, kind, cells, job=gust.Job(**length), **short),
            warm_up=False,
        )
    for kind in bench.sized(("grf", "morphology"), ()):
        command = f"baseline {kind} {inputs.printed()} --folds 0 --out {kind}"
        time_job(f"`baseline {kind}`, 960 cells", command, partial(scored, kind))
