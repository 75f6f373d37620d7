"""The commands that redraw a design, judged on the true simulated printer."""

from functools import partial

import numpy as np

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.commands import Baseline, start_commands, time_job
from benchmarks.speed.inputs import MODEL, PROCESS, Inputs
from benchmarks.studies.compensation import errors
from benchmarks.studies.optimization import CHOOSING_CELLS, at_volume, true_cells
from gust_train.mechanics.material import DEFAULT_MATERIAL
from gust_train.mechanics.properties import design_properties
from gust_train.robust.redesign.density import optimize_density
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.symmetry import centred

_VOLUME, _RADIUS = 0.5, 5


def compensated(originals: np.ndarray, _: str) -> str:
    before, after = (
        np.mean(
            [errors(each, PROCESS, own, design_properties(own))[0] for each, own in zip(drawn, originals, strict=True)]
        )
        for drawn in (originals, gust.read_designs("redrawn.npz").nominal)
    )
    return f"error of mean stiffness from {before:.1f}% to {after:.1f}%"


def optimized(design: np.ndarray) -> str:
    made = gust.homogenize(true_cells(design, PROCESS, CHOOSING_CELLS, seed=1000))
    return f"5% quantile of C33 {np.quantile(made['C33'], 0.05):.4f}, at volume {made['volume_fraction'].mean():.3f}"


def run(bench: Bench) -> None:
    inputs = Inputs(bench)
    model, start_file = inputs.model(), inputs.one_design()
    design = gust.read_designs(start_file)
    inputs.warm_up()
    start_commands(
        f"The model is the default fine-tune. Scores are from true cells of `{PROCESS}`. The baseline is deterministic "
        "density optimization; afterwards, and untimed, its level is set on the true printer to give the volume."
    )
    for count in bench.sized((1, 4), (1,)):
        path = inputs.unseen(count)
        time_job(
            f"`compensate`, {count} × 256 samples",
            f"compensate {MODEL} {path} --out redrawn.npz",
            partial(compensated, gust.read_cells(path).nominal),
            partial(gust.compensate, model, design, report="own.html") if count == 1 else None,
            warm_up=False,
        )
    start, mirrors = centred(design.nominal[0])
    goal = Goal.asked(_VOLUME, "C33", None, (), None, None)
    plain = partial(optimize_density, start, goal, _VOLUME, DEFAULT_MATERIAL, mirrors, _RADIUS, 0.0)
    for effort in bench.sized((0.2, 1), (0.1,)):
        function = partial(gust.optimize, model, design, maximize="C33", max_volume=_VOLUME, effort=effort)
        time_job(
            f"`optimize --effort {effort}`",
            f"optimize {MODEL} {start_file} --maximize C33 --max-volume {_VOLUME} --effort {effort} --out best",
            lambda _: optimized(gust.read_designs("best/designs.npz").nominal[0]),
            partial(function, report="own.html") if effort < 1 else None,
            Baseline("deterministic", plain, lambda field: optimized(at_volume(field, PROCESS, _VOLUME))),
            warm_up=False,
        )
