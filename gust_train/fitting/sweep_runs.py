"""The records of a sweep: a run for the whole and a child run for each trial. A sweep resumes from them."""

import json
import shutil
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from gust_train.diffusion.run import RECORD, Run
from gust_train.evaluation.race import Race, Standing, Trial
from gust_train.fitting.finetuning import WHOLE, Fitting
from gust_train.fitting.job import Job
from gust_train.fitting.trials import trial_job

_POINTS_AVERAGED = 10


class SweepRuns:
    def __init__(self, fitting: Fitting, trials: list[Trial], job: Job, workspace: Path) -> None:
        self.fitting, self.job, self.workspace = fitting, replace(job, workspace=workspace), workspace
        self.race = Race(trials, len(fitting.folds))
        own = {"task": "sweep", "trials": len(trials), "grid": "; ".join(map(str, trials))}
        parameters = job.run_parameters(fitting.schedule(job), fitting.parameters() | own)
        del parameters["freeze"]
        self.parent = Run(workspace, parameters, job.on_record)
        self.parent.update(finished=False)
        self.children: dict[Trial, Run] = {}
        self._owners: dict[str, Trial] = {}

    def open_trials(self, steps: int) -> None:
        """Settle the length of every training, and take up the scores of an earlier attempt."""
        self.job = replace(self.job, steps=steps, minutes=None)
        self.parent.update(steps=steps)
        for trial in self.race.trials:
            schedule = self.fitting.schedule(trial_job(self.job, trial), trial.freeze)
            own = {"task": "trial", "sweep": self.parent.record["id"], **asdict(schedule)}
            run = self.children[trial] = Run(self.workspace, self.fitting.parameters() | own, self.job.on_record)
            run.record |= {"within": self.parent.record["id"], "name": str(trial)}
            self.race.scores[trial] = run.record.setdefault("folds", [])
            self._owners |= dict.fromkeys(self.fold_runs(trial), trial)
        for trial in self.race.trials:
            self._update(trial)

    def fold_runs(self, trial: Trial) -> list[str]:
        return [self.run_name(trial, number) for number in range(1, self.race.folds + 1)]

    def run_name(self, trial: Trial, number: int = WHOLE) -> str:
        """The same as `finetune` would give it, so that the final fit finds its folds trained."""
        return self.fitting.run_name(trial_job(self.job, trial), trial.freeze, number)

    def fold_changed(self, name: str) -> None:
        self._update(self._owners[name])

    def add(self, trial: Trial, scores: list[float] | None) -> None:
        before = {each: self.race.standing(each) for each in self.race.trials}
        self.race.add(trial, scores)
        for each, standing in before.items():
            if each == trial or (self.race.standing(each).is_over and not standing.is_over):
                self._update(each)
                if self.race.standing(each).is_over and self.race.standing(each) != Standing.FINISHED:
                    self._discard_folds(each)

    def close_trials(self) -> None:
        """A gap is final only once the default has finished too."""
        for trial in self.race.gaps():
            self._update(trial, is_final=True)

    def finish(self, scores: dict[str, float]) -> None:
        for trial in self.children.keys() - {self.race.chosen}:
            self._discard_folds(trial)
        self.parent.update(finished=True, ended=time.time(), scores=scores, tags={"chosen": str(self.race.chosen)})

    def _discard_folds(self, trial: Trial) -> None:
        for name in self.fold_runs(trial):
            shutil.rmtree(self.workspace / name, ignore_errors=True)

    def _update(self, trial: Trial, is_final: bool = False) -> None:
        race, standing, scores = self.race, self.race.standing(trial), {}
        if race.done(trial) >= race.tuning_folds and len(tuning := race.tuning_scores(trial)):
            scores["tuning_crps"] = tuning.mean()
        if standing == Standing.FINISHED:
            scores["grading_crps"] = race.grading_scores(trial).mean()
        if is_final and (gap := race.gap(trial)):
            scores |= {"gap": gap.value, "gap_low": gap.low, "gap_high": gap.high}
        tags = {"standing": str(standing)} if standing.is_over else {}
        self.children[trial].update(curves=self._curves(trial), scores=scores, tags=tags, finished=standing.is_over)

    def _curves(self, trial: Trial) -> list[dict[str, Any]]:
        """The folds' losses one after another, each ending with its score."""
        curves, steps = list(self.children[trial].record["curves"]), self.job.steps or 0
        for fold, name in enumerate(self.fold_runs(trial)[: self.race.done(trial) + 1]):
            file = self.workspace / name / RECORD
            points = json.loads(file.read_bytes())["curves"] if file.exists() else []
            new = []
            for end in range(_POINTS_AVERAGED, len(points), _POINTS_AVERAGED):
                last, loss = points[end - 1], np.mean([each["loss"] for each in points[end - _POINTS_AVERAGED : end]])
                new.append({"step": fold * steps + last["step"], "time": last["time"], "loss": loss})
            if fold < self.race.done(trial) and (scores := self.race.scores[trial][fold]):
                new.append({"step": (fold + 1) * steps, "time": time.time(), "fold_crps": np.mean(scores)})
            curves += [point for point in new if not curves or point["step"] > curves[-1]["step"]]
        return curves
