"""The driver's side of a sweep on Ray, and the functions that it hands to workers."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from torch import Tensor

from gust_train.diffusion.keeping import Keeper
from gust_train.diffusion.model import DiffusionModel
from gust_train.diffusion.run import Run, run_name
from gust_train.evaluation.race import Trial
from gust_train.fitting.finetuning import WHOLE, Fitting
from gust_train.fitting.job import Job
from gust_train.fitting.sweep_runs import SweepRuns
from gust_train.fitting.trials import score_fold, trial_job
from gust_train.outputs import discard
from gust_train.platform.cluster import Cluster
from gust_train.platform.relay import Arrival, Relay, unpack
from gust_train.platform.tuning import Scored, run_race
from gust_train.progress import silent

_PROGRESS_REPORTS = 50


class _Progressed(NamedTuple):
    task: str
    done: int
    total: int


@dataclass(frozen=True)
class _Worker:
    """All that a worker needs. Its methods run there."""

    fitting: Fitting
    job: Job
    relay: Relay

    def sketch(self, number: int) -> dict[str, Tensor]:
        parameters = self.sketch_run(number)
        with self.relay.borrowed([run_name(parameters)]) as loan:
            keep = Keeper(Run(loan.workspace, parameters, loan.on_record))
            return self.fitting.part(number).fit_sketch(self.job.seed, keep)

    def sketch_run(self, number: int) -> dict[str, Any]:
        """The parameters of the run that keeps a sketch's stages until it is fitted."""
        return self.fitting.parameters(number) | {"task": "sketch", "seed": self.job.seed}

    def steps_per_minute(self, _: None) -> float:
        return self.fitting.steps_per_minute(self.job)

    def score(self, trial: Trial, number: int) -> list[float] | None:
        with self._borrowing(trial, [number]) as job:
            return score_fold(self.fitting, job, trial, number)

    def fit(self, order: tuple[Trial, str]) -> DiffusionModel:
        trial, within = order
        with self._borrowing(trial, list(range(len(self.fitting.folds) + 1))) as job:
            model = self.fitting.fit(replace(trial_job(job, trial), progress=self._tell), trial.freeze, within)
        # The driver may have no GPU to unpack it on.
        return DiffusionModel(model.card, model.denoiser.cpu(), model.sketch)

    @contextmanager
    def _borrowing(self, trial: Trial, numbers: list[int]) -> Iterator[Job]:
        names = [self.fitting.run_name(trial_job(self.job, trial), trial.freeze, number) for number in numbers]
        with self.relay.borrowed(names) as loan:
            yield replace(self.job, workspace=loan.workspace, on_record=loan.on_record)

    def _tell(self, task: str, done: int, total: int) -> None:
        if done == total or done % -(-total // _PROGRESS_REPORTS) == 0:
            self.relay.tell(_Progressed(task, done, total))


class Driver:
    def __init__(self, cluster: Cluster, runs: SweepRuns) -> None:
        self.cluster, self.runs, self.relay = cluster, runs, Relay()
        self._is_racing = False
        self._fit_sketches()

    def race(self) -> None:
        runs, race = self.runs, self.runs.race
        if len(race.trials) == 1:
            return
        runs.open_trials(runs.parent.record.get("steps") or self._steps())
        if going := [trial for trial in race.trials if not race.standing(trial).is_over]:
            for trial in going:
                self.relay.lend(runs.workspace / runs.run_name(trial, race.done(trial) + 1))
            self._is_racing = True
            run_race(self.cluster, self.relay, race, self._worker().score, self._listen)
            self._is_racing = False
        runs.close_trials()

    def final_fit(self) -> DiffusionModel:
        runs, chosen = self.runs, self.runs.race.chosen
        for name in (runs.run_name(chosen), *runs.fold_runs(chosen)):
            self.relay.lend(runs.workspace / name)
        return next(self.cluster.map(self._worker().fit, [(chosen, runs.parent.record["id"])], self._listen))

    def _worker(self) -> _Worker:
        job = replace(self.runs.job, device=self.cluster.device, workspace=None, progress=silent, on_record=None)
        fitting = self.runs.fitting
        return _Worker(replace(fitting, network=copy.deepcopy(fitting.network).cpu()), job, self.relay)

    def _fit_sketches(self) -> None:
        """They do not depend on the trial, so each split's is fitted once, and all at the same time."""
        fitting, parent = self.runs.fitting, self.runs.parent
        if not fitting.recipe.sketches:
            return
        names = {number: f"sketch-{number}" for number in range(WHOLE, len(fitting.folds) + 1)}
        missing = [number for number, name in names.items() if not parent.has(name)]
        worker, workspace = self._worker(), self.runs.workspace
        stages = [workspace / run_name(worker.sketch_run(number)) for number in names]
        for folder in stages:
            self.relay.lend(folder)

        def keep_stages() -> None:
            for arrival in self.relay.news():
                unpack(arrival, workspace)

        fitted, sketches = self.cluster.map(worker.sketch, missing, keep_stages), {}
        for number, name in names.items():
            self.runs.job.progress("Registering cells", number, len(names))
            sketches[number] = parent.once(name, lambda: next(fitted))
        for folder in stages:
            discard(folder)
            self.relay.drop(folder.name)
        self.runs.fitting = replace(fitting, sketches=sketches)

    def _steps(self) -> int:
        job = self.runs.job
        if job.minutes is None:
            return self.runs.fitting.schedule(job).steps
        rate = next(self.cluster.map(self._worker().steps_per_minute, [None]))
        return max(round(job.minutes * rate / (self.runs.race.trainings() + 1)), 1)

    def _listen(self) -> None:
        runs, race = self.runs, self.runs.race
        for news in self.relay.news():
            if isinstance(news, Arrival):
                folder = unpack(news, runs.workspace)
                if self._is_racing:
                    runs.fold_changed(news.run)
                elif runs.job.on_record is not None:
                    runs.job.on_record(folder)
            elif isinstance(news, Scored):
                runs.add(*news)
                self.relay.drop(runs.run_name(news.trial, race.done(news.trial)))
            else:
                runs.job.progress(*news)
        if self._is_racing:
            runs.job.progress("Trials' trainings", sum(map(race.done, race.trials)), race.trainings())
