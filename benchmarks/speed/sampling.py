"""The model's own few evaluations, beside a slow sampler and the paper's chain."""

from functools import partial

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import Inputs
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import timed
from benchmarks.trials import mean_scores
from gust_train.diffusion.model import DiffusionModel
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.recipes import PAPER

_PAPER_SAMPLES, _PAPER_STEPS = 4, 5


def untrimmed(model: DiffusionModel) -> DiffusionModel:
    sampler = {name: value for name, value in model.card.sampler.items() if name != "trim"}
    return DiffusionModel(model.card.model_copy(update={"sampler": sampler}), model.denoiser, model.sketch)


def paper_milliseconds(like: DiffusionModel, design: gust.CellSet) -> float:
    """Of a sample of the paper's network. Its time does not depend on its weights."""
    card = like.card.model_copy(update={"sampler": {"name": PAPER.sampler, "evaluations": _PAPER_STEPS}})
    model = DiffusionModel(card, build_denoiser(PAPER.architecture).requires_grad_(False).to(like.device))
    gust.sample(model.with_evaluations(2), design, _PAPER_SAMPLES)
    seconds, _ = timed(partial(gust.sample, model, design, _PAPER_SAMPLES))
    return 1000 * seconds / _PAPER_SAMPLES * PAPER.evaluations / _PAPER_STEPS


def run(bench: Bench) -> None:
    inputs = Inputs(bench)
    model, true = inputs.model(), gust.read_cells(inputs.unseen(8))
    samples, many = bench.sized(128, 8), bench.sized(32, 12)
    start_table(
        f"The default fine-tune draws {samples} samples of each of {len(true.nominal)} unseen designs, from the same "
        "noise in every row. Its trim was fitted at its own number of evaluations, so the samplers are compared with "
        f"the trim and without, and the larger gap counts. The last row is extrapolated from {_PAPER_SAMPLES} "
        f"samples of {_PAPER_STEPS} steps on the paper's full network.",
        *("sampler", "evaluations", "ms a sample", "distance", "shape"),
    )
    gust.sample(model, true, 2)

    def distance(name: str, sampler: DiffusionModel) -> float:
        seconds, sampled = timed(partial(gust.sample, sampler, true, samples))
        scores, milliseconds = mean_scores(sampled, true), 1000 * seconds / len(sampled.fabricated)
        shown = (f"{scores[name]:.3f}" for name in ("distance", "shape"))
        print_row(name, str(sampler.evaluations), figure(milliseconds), *shown)
        return scores["distance"]

    pairs = [
        (distance(f"default{note}", each), distance(f"slow{note}", each.with_evaluations(many)))
        for note, each in (("", model), (", without the trim", untrimmed(model)))
    ]
    fast, slow = max(pairs, key=lambda pair: pair[0] - pair[1])
    bench.target(
        "sampling",
        "at most 6 evaluations, with a distance within 0.03 of the slow sampler's",
        f"{fast:.3f} with {model.evaluations}, {slow:.3f} with {many}",
        model.evaluations <= 6 and fast <= slow + 0.03,
    )
    milliseconds = paper_milliseconds(model, true.select(0))
    print_row("the paper's, extrapolated", f"{PAPER.evaluations:,}", figure(milliseconds), "", "")
