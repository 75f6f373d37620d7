"""The settings that a sweep tries, and the score of one on a fold."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

import torch

from gust_train.diffusion.freezing import parse_freeze
from gust_train.diffusion.keeping import Keeper
from gust_train.errors import InputError
from gust_train.evaluation.race import Trial
from gust_train.evaluation.score import components_of, relative_crps
from gust_train.fitting.finetuning import Fitting
from gust_train.fitting.folds import SAMPLES
from gust_train.fitting.job import Job
from gust_train.mechanics.properties import cell_properties, design_properties

# Each strategy's middle rate over the recipe's. Those that train few weights need larger steps.
_STRATEGIES = {"none": 1, "attention": 1, "spade-attention": 1, "blocks:1,2": 1, "lora": 3, "all-but-bias-norm": 9}
_RATE_FACTORS = (1, 3, 1 / 3)


@dataclass(frozen=True)
class Search:
    """What to try beside the default. Whatever is left out is the usual grid's."""

    trials: int | None = None
    """Only this many of the grid, the default included. Every strategy gets one rate before any gets two."""
    freezes: Sequence[str] = ()
    learning_rates: Sequence[float] = ()

    def __post_init__(self) -> None:
        if self.trials is not None and self.trials < 1:
            raise InputError(f"--trials is {self.trials}. Give 1 or more; the first is the default.")
        for rate in self.learning_rates:
            if not 0 < rate < math.inf:
                raise InputError(f"--learning-rate is {rate}. Give a positive number.")

    def grid(self, fitting: Fitting, job: Job) -> list[Trial]:
        """The default comes first. It stands alone where no designs can be held out to compare on."""
        default = Trial("none", fitting.schedule(job).learning_rate)
        rates = {}
        for freeze in (given.replace(" ", "") for given in self.freezes or _STRATEGIES):
            parse_freeze(freeze, fitting.network.architecture)
            middle = default.learning_rate * _STRATEGIES.get(freeze.partition(":")[0], 1)
            rates[freeze] = self.learning_rates or [middle * factor for factor in _RATE_FACTORS]
        ranks = zip(*([Trial(freeze, rate) for rate in own] for freeze, own in rates.items()), strict=True)
        trials = list(dict.fromkeys([default, *(trial for rank in ranks for trial in rank)]))
        return trials[: self.trials if fitting.folds else 1]


def trial_job(job: Job, trial: Trial) -> Job:
    return replace(job, learning_rate=trial.learning_rate)


def score_fold(fitting: Fitting, job: Job, trial: Trial, number: int) -> list[float] | None:
    """Train without a fold, and give the CRPS of each of its designs; None if training diverges.

    Every trial sees the same batches and samples with the same noise, so most chance cancels between two.
    """
    job, cells = trial_job(job, trial), fitting.data.cells
    try:
        model = fitting.fit_fold(job, trial.freeze, number)
    except FloatingPointError:
        return None

    def score(index: int) -> torch.Tensor:
        sampled = model.sample(cells.select(index), SAMPLES, seed=job.seed).fabricated
        predicted, true = (components_of(cell_properties(each)) for each in (sampled, cells.cells_of(index)))
        nominal = components_of(design_properties(cells.nominal[index]))
        return torch.tensor([relative_crps(predicted, true, nominal)], dtype=torch.float64)

    with ExitStack() as stack:
        keep = Keeper(job.open_run(stack, fitting.schedule(job, trial.freeze), fitting.parameters(number)), "score")
        return [keep(str(index), partial(score, index)).item() for index in fitting.folds[number - 1]]
