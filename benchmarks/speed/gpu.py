"""The targets for an H100, within ten minutes and with no platform package."""

import time
from functools import partial

import numpy as np
import torch

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.inputs import LIBRARY_SEED, PROCESS, Inputs, score_text
from benchmarks.speed.outputs import distance_of
from benchmarks.speed.synthesis import pretraining_trainer
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import timed
from gust_train.devices import choose_device
from gust_train.steps.study_sizes import SIZES

# Python's own start is not on the clock.
_SECONDS, _PRETRAINING_SECONDS = 580, 480
# Pretraining first draws its designs, compiles its network and measures its pace.
_PREPARATION_SECONDS, _COMPARISON_SECONDS = 100, 20


class Session:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.inputs, self.deadline = bench, Inputs(bench), time.monotonic() + _SECONDS
        self.device = choose_device(bench.options.device)
        if self.device.type == "cpu" and not bench.options.device:
            raise gust.InputError("There is no GPU here. To check this part, give --device cpu --size smoke.")
        self.name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else str(self.device)
        self.job = partial(gust.Job, device=str(self.device), progress=self.check_time)

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def check_time(self, task: str = "The benchmark", *_: int) -> None:
        if self.seconds_left() < 0:
            raise TimeoutError(f"{task} was stopped, since the ten minutes are over.")

    def judge(self, job: str, wanted: str, measured: str, met: bool) -> None:
        self.bench.target(f"H100: {job}", wanted, f"{measured}, on {self.name}", met if "H100" in self.name else None)

    def finetune(self) -> tuple[gust.Model, float, float]:
        """The model, its distance, and the seconds that fitting and scoring it took."""
        seconds, model = timed(partial(self.inputs.finetune, job=self.job()))
        scoring, scores = timed(partial(self.inputs.scores, model))
        print_row("default fine-tune, from the shipped prior", figure(seconds), score_text(scores))
        self.judge("fine-tuning", "30 s", f"{seconds:.0f} s", seconds <= 30)
        return model, scores["distance"], seconds + scoring

    def evaluate(self, model: gust.Model) -> None:
        true, (count, samples) = gust.read_cells(self.inputs.unseen()), self.bench.sized((20, 3000), (3, 8))
        more = gust.designs(count - len(true.nominal), resolution=self.inputs.resolution, seed=LIBRARY_SEED)
        designs = np.concatenate([true.nominal, more.nominal])
        seconds, results = timed(partial(gust.quantify, model, designs, samples, edges="periodic"))
        distances = [distance_of(results[index].samples, true.cells_of(index)) for index in range(len(true.nominal))]
        print_row(
            f"{count} designs × {samples:,} samples, homogenized", figure(seconds), f"distance {np.mean(distances):.3f}"
        )
        self.judge("evaluation", "20 designs × 3,000 samples in 30 s", f"{seconds:.0f} s", seconds <= 30)

    def pretrain(self, shipped: float, reserve: float) -> None:
        """`reserve` is the time to leave for fine-tuning and scoring the new prior."""
        budget = min(_PRETRAINING_SECONDS, self.seconds_left() - reserve - _COMPARISON_SECONDS) - _PREPARATION_SECONDS
        if budget < 10:
            raise TimeoutError("No time is left for pretraining.")
        recipe, length = self.bench.sized(("default", {"minutes": budget / 60}), (SIZES["smoke"].default, {"steps": 2}))
        job = self.job(processes=1, **length)
        seconds, prior = timed(partial(gust.pretrain, recipe=recipe, resolution=self.inputs.resolution, job=job))
        print_row(f"pretraining, {prior.card.training['steps']:,} steps", figure(seconds), "")
        tuning, model = timed(partial(self.inputs.finetune, job=self.job(), start=prior, folds=0))
        scores = self.inputs.scores(model)
        print_row("the same fine-tune from that prior, without folds", figure(tuning), score_text(scores))
        measured = f"distance {scores['distance']:.3f} against {shipped:.3f}, in {seconds:.0f} s"
        met = seconds <= _PRETRAINING_SECONDS and scores["distance"] <= shipped
        self.judge("pretraining", "as good as the shipped prior in 8 minutes", measured, met)

    def compare_steps(self) -> None:
        """Each step reads its loss, and so waits for the device."""
        for name, stance in (("as the commands run it", "default"), ("with `torch.compile` off", "force_eager")):
            self.check_time()
            with torch.compiler.set_stance(stance):
                trainer = pretraining_trainer(self.bench, self.device)
                trainer.advance()
                seconds, metrics = timed(trainer.advance, rounds=self.bench.sized(20, 1))
            print_row(f"a step of pretraining, {name}", figure(seconds), f"loss {metrics['loss']:.4f}")


def run(bench: Bench) -> None:
    session = Session(bench)
    start_table(
        f"Python functions on {session.name}, after a token fine-tune that compiles the kernels. Cells are from "
        f"`{PROCESS}`, and scores from unseen designs. Pretraining gets what is left of the ten minutes, up to eight.",
        *("job", "seconds", "score"),
    )
    session.inputs.printed()
    session.inputs.unseen()
    session.inputs.warm_up(str(session.device))
    try:
        model, distance, seconds = session.finetune()
        session.evaluate(model)
        session.pretrain(distance, seconds)
        session.compare_steps()
    except TimeoutError as error:
        print(f"\n{error}")
