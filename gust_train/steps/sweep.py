"""The step that sweeps fine-tuning's settings, and saves and registers the model of the best."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from gust_train.errors import require_extra
from gust_train.evaluation.race import Race
from gust_train.fitting.folds import DEFAULT_FOLDS
from gust_train.fitting.job import Job
from gust_train.fitting.trials import Search
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import ProcessName
from gust_train.models.model import Model
from gust_train.platform import sweeping
from gust_train.platform.cluster import Compute, interruptible
from gust_train.platform.staging import through_s3
from gust_train.reports.sweep import write_sweep
from gust_train.steps.training import Trained, train_process


@dataclass(frozen=True)
class Swept:
    trained: Trained
    race: Race


@through_s3(resumable=True, texts=("start",))
def sweep(
    cells: Path,
    out: Path | None,
    process: ProcessName,
    *,
    search: Search = Search(),
    compute: Compute = Compute(),
    start: str | Path | None = None,
    folds: int = DEFAULT_FOLDS,
    resolution: int | None = None,
    cell_mm: float | None = None,
    solid: str | None = None,
    job: Job = Job(),
    register: bool = True,
) -> Swept:
    """The model's folder also gets the sweep's report, table and figures."""
    if search.trials != 1 or compute.is_remote:
        require_extra("ray", "gust sweep")
    races = []
    with tempfile.TemporaryDirectory() as report, interruptible():

        def fit(given: CellSet, parent: Model | None, tracked: Job) -> Model:
            result = sweeping.sweep(
                given,
                **process.model_dump(),
                search=search,
                compute=compute,
                start=parent,
                folds=folds,
                resolution=resolution,
                cell_mm=cell_mm,
                job=replace(tracked, device=job.device),
            )
            write_sweep(Path(report), result.race, result.model)
            races.append(result.race)
            return result.model

        # The device is the workers'. The driver may have none like it.
        here = replace(job, device="cpu") if compute.is_remote else job
        trained = train_process(
            cells,
            out,
            process,
            fit,
            start=start,
            solid=solid,
            job=here,
            register=register,
            extras=Path(report),
        )
    return Swept(trained, races[0])
