"""The commands that draw cells from a model."""

from functools import partial

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.commands import start_commands, time_job
from benchmarks.speed.inputs import MODEL, Inputs, score_text
from benchmarks.speed.outputs import evaluated_distance, report_distance
from benchmarks.trials import mean_scores


def run(bench: Bench) -> None:
    inputs = Inputs(bench)
    model, true, design = inputs.model(), gust.read_cells(inputs.unseen(1)), inputs.one_design()
    few = bench.sized(128, 8)
    start_commands(
        "The model is the default fine-tune, and the designs are unseen. The baselines of `sample` and of "
        "`quantify -n 3000` have tables of their own."
    )
    for count in bench.sized((few, 3000), (few,)):
        time_job(
            f"`sample`, {count:,} cells",
            f"sample {MODEL} {design} -n {count} --out sampled.npz",
            lambda _: score_text(mean_scores(gust.read_cells("sampled.npz"), true)),
            partial(gust.sample, model, true, count) if count == few else None,
        )
    time_job(
        f"`quantify`, {few} samples",
        f"quantify {MODEL} {design} -n {few} --out report",
        lambda _: report_distance("report", true),
        partial(gust.quantify, model, true, few, report="own.html"),
    )
    for designs in bench.sized((1, 6), (1,)):
        path = inputs.unseen(designs)
        time_job(
            f"`evaluate`, {designs} × {few} samples",
            f"evaluate {path} {MODEL} -n {few} --out evaluation",
            lambda _: evaluated_distance("evaluation"),
            partial(gust.evaluate, true, model, few, report="own.html") if designs == 1 else None,
        )
