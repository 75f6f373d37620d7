"""What runs inside Ray Tune: its controller on the head node, and a trainable on each worker."""

import os
import pickle
import tempfile
from pathlib import Path
from typing import Any

from ray import tune
from ray.tune.experiment import Trial as TuneTrial
from ray.tune.schedulers import FIFOScheduler

from gust_train.evaluation.race import Race, Standing, Trial
from gust_train.platform.cluster import RETRIES, Cluster, last_line
from gust_train.platform.relay import Relay
from gust_train.platform.tuning import Scored


def control(cluster: Cluster, relay: Relay, race: Race, function: bytes) -> None:
    os.environ.update(TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1", RAY_CHDIR_TO_TRIAL_DIR="0")
    going = [index for index, trial in enumerate(race.trials) if not race.standing(trial).is_over]
    for index in going:
        relay.set_round(index, race.done(race.trials[index]) + 1)
    scheduler = _RaceScheduler(race, relay)
    trainable = tune.with_parameters(_Folds, relay=relay, race=race, function=function)
    # The driver's workspace is what a sweep resumes from, so Tune's own records need not last.
    with tempfile.TemporaryDirectory(prefix="gust-tune-") as storage:
        tune.Tuner(
            tune.with_resources(trainable, {"cpu": cluster.cpus, "gpu": cluster.gpus}),
            param_space={"trial": tune.grid_search(going)},
            tune_config=tune.TuneConfig(scheduler=scheduler, reuse_actors=True),
            run_config=tune.RunConfig(
                storage_path=storage,
                stop=_OnFailure(scheduler),
                failure_config=tune.FailureConfig(max_failures=RETRIES),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()
    if scheduler.failure:
        raise OSError(scheduler.failure)


class _Folds(tune.Trainable):
    """One step is one fold. It holds no state, so any worker can take any trial's next step."""

    def setup(self, config: dict[str, Any], relay: Relay, race: Race, function: bytes) -> None:  # type: ignore[override]
        self.relay, self.race, self.function = relay, race, pickle.loads(function)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True

    def step(self) -> dict[str, Any]:
        index = self.config["trial"]
        trial = self.race.trials[index]
        return {"scores": self.function(trial, self.relay.round(index))}


class _RaceScheduler(FIFOScheduler):
    """A trial that waits for its rivals gives up its worker. Unlike ASHA, who finishes first decides nothing."""

    def __init__(self, race: Race, relay: Relay) -> None:
        super().__init__()
        self.race, self.relay = race, relay
        self.failure: str | None = None

    def on_trial_add(self, tune_controller: Any, trial: TuneTrial) -> None:
        # Tune's summary wants a folder for every trial, also for one that is stopped before it starts.
        trial.init_local_path()
        if self._standing(trial) == Standing.WAITING:
            trial.set_status(TuneTrial.PAUSED)

    def on_trial_result(self, tune_controller: Any, trial: TuneTrial, result: dict[str, Any]) -> str:
        own = self._own(trial)
        self.race.add(own, result["scores"])
        self.relay.tell(Scored(own, result["scores"]))
        self.relay.set_round(trial.config["trial"], self.race.done(own) + 1)
        for other in tune_controller.get_trials():
            if other.status == TuneTrial.PAUSED and self._standing(other).is_over:
                tune_controller.stop_trial(other)
        if self._standing(trial) == Standing.WAITING:
            tune_controller.pause_trial(trial, should_checkpoint=False)
            return self.NOOP
        return self.STOP if self._standing(trial).is_over else self.CONTINUE

    def on_trial_error(self, tune_controller: Any, trial: TuneTrial) -> None:
        # Tune also calls this on its way to a retry, and has then set the status already.
        if trial.status == TuneTrial.ERROR:
            return
        cause = last_line(Path(trial.error_file).read_text(encoding="utf-8", errors="replace"))
        self.failure = (
            f"The trial {self._own(trial)} failed {RETRIES + 1} times: {cause} "
            "If memory ran out, raise --gpus-per-trial or --cpus-per-trial. The same command resumes the sweep."
        )

    def choose_trial_to_run(self, tune_controller: Any) -> TuneTrial | None:
        trials = tune_controller.get_trials()
        ready = [each for each in trials if each.status == TuneTrial.PAUSED and self._standing(each) == Standing.READY]
        return next(iter(ready or [each for each in trials if each.status == TuneTrial.PENDING]), None)

    def _own(self, trial: TuneTrial) -> Trial:
        return self.race.trials[trial.config["trial"]]

    def _standing(self, trial: TuneTrial) -> Standing:
        return self.race.standing(self._own(trial))


class _OnFailure(tune.Stopper):
    """The rivals of a trial that has failed would wait for it for ever."""

    def __init__(self, scheduler: _RaceScheduler) -> None:
        self.scheduler = scheduler

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.scheduler.failure is not None
