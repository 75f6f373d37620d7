"""The cells and the model that the parts share. Each is made once, and kept beside the parts' folders."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import gust_train as gust
from benchmarks import trials
from benchmarks.bench import Bench
from gust_train.fitting.job import Job

# Relative to a part's folder, so that a command's words need no quotes.
KEPT = Path("../inputs")
MODEL = KEPT / "model"
# No setting was tuned on this printer, and of the two such printers it is the harder one to learn.
PROCESS = "inkjet"
LIBRARY_SEED = 203


def kept_cells(name: str, make: Callable[[], gust.CellSet]) -> Path:
    path = KEPT / f"{name}.npz"
    if not path.exists():
        KEPT.mkdir(exist_ok=True)
        gust.write_cellset(make(), path)
    return path


@cache
def _token_job(device: str | None) -> None:
    cells = gust.synthesize(gust.designs(2), "resin", 2, device=device)
    model = gust.finetune(cells, printer="P", resin="R", folds=0, job=Job(steps=2, device=device))
    gust.quantify(model, cells.select(0), 2)


def as_options(settings: dict[str, Any]) -> str:
    return " ".join(f"--{name} {value}" for name, value in settings.items())


@dataclass(frozen=True)
class Inputs:
    bench: Bench

    @property
    def resolution(self) -> int:
        return self.bench.sized(64, 32)

    def library(self) -> Path:
        """As many designs as the paper pretrains on."""
        return kept_cells("library", lambda: gust.designs(self.bench.sized(3000, 20), seed=LIBRARY_SEED))

    def printed(self) -> Path:
        def make() -> gust.CellSet:
            if not self.bench.smoke:
                return trials.training_cells(PROCESS, "15x64")
            designs = gust.designs(5, resolution=self.resolution, seed=trials.TRAINING_SEED)
            return trials.fabricate(designs, PROCESS, 4, seed=0, block_size=2)

        return kept_cells("printed", make)

    def unseen(self, count: int | None = None) -> Path:
        """True cells of the first `count` designs that no training sees."""

        def make() -> gust.CellSet:
            if not self.bench.smoke:
                return trials.true_cells(trials.unseen_designs(), PROCESS)
            designs = gust.designs(2, resolution=self.resolution, seed=trials.TEST_SEED)
            return trials.fabricate(designs, PROCESS, 12, seed=1000, block_size=1)

        whole = kept_cells("unseen", make)
        if count is None:
            return whole
        count = self.bench.sized(count, min(count, 2))
        return kept_cells(f"unseen-{count}", lambda: gust.read_cells(whole).select(range(count)))

    def one_design(self) -> Path:
        return kept_cells("one", lambda: gust.read_cells(self.unseen(1)).designs_only())

    def default_settings(self) -> dict[str, Any]:
        """Options of `finetune`. At the usual size, only those that it cannot do without."""
        token = {"folds": 0, "steps": 2, "resolution": self.resolution}
        return {"printer": "simulated", "resin": PROCESS, **self.bench.sized({}, token)}

    def finetune(self, cells: Path | None = None, job: Job = Job(), **settings: Any) -> gust.Model:
        """The default fine-tune as a function. `settings` are named as the command's options are."""
        settings = self.default_settings() | settings
        job = replace(job, steps=settings.pop("steps", None))
        return gust.finetune(gust.read_cells(cells or self.printed()), job=job, **settings)

    def model(self) -> gust.Model:
        """The part `finetune` leaves it in `MODEL`."""
        return trials.kept(KEPT, MODEL.name, self.finetune)

    def warm_up(self, device: str | None = None) -> None:
        """Compile the kernels of training and sampling, which happens once after installation."""
        if not self.bench.smoke:
            _token_job(device)

    def scores(self, model: gust.Model, designs: int | None = None, samples: int = 256) -> dict[str, float]:
        true = gust.read_cells(self.unseen(designs))
        return trials.mean_scores(gust.sample(model, true, self.bench.sized(samples, 8)), true)


def score_text(scores: dict[str, float]) -> str:
    return f"distance {scores['distance']:.3f}, shape {scores['shape']:.3f}"
