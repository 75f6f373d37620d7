"""One training of a diffusion model, with its length settled and its run recorded."""

import math
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gust_train.diffusion.batches import BatchSource
from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.parallel import Team, shared_trainer
from gust_train.diffusion.run import Run
from gust_train.diffusion.settings import Schedule
from gust_train.diffusion.trainer import Trainer
from gust_train.diffusion.training import steps_per_minute, train
from gust_train.errors import InputError
from gust_train.progress import Progress, silent

_MOST = {"steps": 10**8, "minutes": 10**6, "batch": 8192, "processes": 1024}


@dataclass(frozen=True)
class Job:
    """What a caller may say about any training. None leaves the recipe's value."""

    steps: int | None = None
    minutes: float | None = None
    batch: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    device: str | None = None
    workspace: str | Path | None = None
    """Where checkpoints, parameters and curves go. Without one, training cannot be resumed."""
    progress: Progress = silent
    on_record: Callable[[Path], None] | None = None
    """Called with a run's folder whenever its record or a checkpoint has changed, from any thread."""
    processes: int | None = None
    """How many share each batch of pretraining. By default one for each GPU."""

    def __post_init__(self) -> None:
        if self.steps is not None and self.minutes is not None:
            raise InputError("Both --steps and --minutes are given. Give one of them.")
        for name, most in _MOST.items():
            value = getattr(self, name)
            if value is not None and not 0 < value <= most:
                raise InputError(f"--{name.replace('_', '-')} is {value}. Give a positive number, up to {most:,}.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise InputError(f"--learning-rate is {self.learning_rate}. Give a positive number.")

    def schedule(self, recipe: Schedule, freeze: str = "none") -> Schedule:
        return replace(
            recipe,
            steps=self.steps or recipe.steps,
            batch=self.batch or recipe.batch,
            learning_rate=self.learning_rate or recipe.learning_rate,
            seed=self.seed,
            freeze=freeze,
        )

    def run_parameters(self, schedule: Schedule, parameters: dict[str, Any]) -> dict[str, Any]:
        settings = asdict(schedule)
        if self.minutes is not None:
            settings["minutes"] = self.minutes
            del settings["steps"]
        return parameters | settings

    def open_run(self, stack: ExitStack, schedule: Schedule, parameters: dict[str, Any]) -> Run:
        workspace = Path(self.workspace or stack.enter_context(tempfile.TemporaryDirectory()))
        return Run(workspace, self.run_parameters(schedule, parameters), self.on_record, lasting=bool(self.workspace))

    def train(
        self,
        run: Run,
        task: str,
        start: Denoiser,
        source: BatchSource,
        schedule: Schedule,
        share: float = 1.0,
        team: Team | None = None,
    ) -> tuple[Denoiser, Schedule]:
        """`share` is this training's part of the minutes. They become steps once, and the run keeps the count."""
        ranks = len(team.devices) if team else 1
        if self.minutes is not None:
            own = replace(schedule, batch=math.ceil(schedule.batch / ranks))
            steps = run.record.get("steps")
            steps = steps or max(round(share * self.minutes * steps_per_minute(Trainer(start, source, own))), 1)
            schedule = replace(schedule, steps=steps)
        with (
            shared_trainer(team, start, source, schedule, run.checkpoint())
            if team and ranks > 1
            else nullcontext(Trainer(start, source, schedule))
        ) as trainer:
            return train(trainer, run, task, self.progress), schedule
