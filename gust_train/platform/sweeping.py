"""A sweep from its first trial to its model. Workers train, and the driver only keeps the records."""

import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from gust_train.devices import choose_device
from gust_train.diffusion.model import DiffusionModel
from gust_train.errors import InputError
from gust_train.evaluation.race import Race
from gust_train.fitting.finetuning import Fitting
from gust_train.fitting.folds import DEFAULT_FOLDS
from gust_train.fitting.job import Job
from gust_train.fitting.loading import PRIOR_FOLDER, load_model
from gust_train.fitting.sweep_runs import SweepRuns
from gust_train.fitting.trials import Search, trial_job
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import ProcessName
from gust_train.models.model import Model
from gust_train.outputs import check_output_file, replacing_file
from gust_train.platform.cluster import Compute, connected, interruptible
from gust_train.reports.pages import REPORT
from gust_train.reports.sweep import sweep_figures, write_sweep


@dataclass(frozen=True)
class Sweep:
    model: DiffusionModel
    race: Race


def sweep(
    cells: CellSet,
    *,
    printer: str,
    resin: str,
    setting: str = "default",
    search: Search = Search(),
    compute: Compute = Compute(),
    start: Model | None = None,
    folds: int = DEFAULT_FOLDS,
    resolution: int | None = None,
    cell_mm: float | None = None,
    job: Job = Job(),
    report: str | Path | None = None,
) -> Sweep:
    """The verified model of the default setting, or of one that clearly beats it. `report` names an HTML file."""
    if report is not None:
        check_output_file(report)
    if folds < 2:
        raise InputError(f"--folds is {folds}. A sweep compares trials on designs that are held out: give 2 or more.")
    if not compute.is_remote:
        choose_device(job.device)
    process = ProcessName(printer=printer, resin=resin, setting=setting)
    start = start or load_model(PRIOR_FOLDER, device="cpu")
    fitting = Fitting.from_model(start, cells, process, folds, resolution, cell_mm)
    trials = search.grid(fitting, job)
    with ExitStack() as stack:
        stack.enter_context(interruptible())
        workspace = Path(job.workspace or stack.enter_context(tempfile.TemporaryDirectory()))
        model = None
        if len(trials) > 1 or compute.is_remote:
            with connected(compute, job.device) as cluster:
                from gust_train.platform.sweep_driver import Driver

                runs = SweepRuns(fitting, trials, job, workspace)
                driver = Driver(cluster, runs)
                driver.race()
                if compute.is_remote:
                    model = driver.final_fit()
        else:
            runs = SweepRuns(fitting, trials, job, workspace)
        race, chosen = runs.race, runs.race.chosen
        # Without a cluster the last fit comes after Ray has gone, and has the whole machine.
        model = model or runs.fitting.fit(trial_job(runs.job, chosen), chosen.freeze, runs.parent.record["id"])
        write_sweep(runs.parent.folder, race, model)
        runs.finish(sweep_figures(race))
        if report is not None:
            with replacing_file(report) as draft:
                shutil.copyfile(runs.parent.folder / REPORT, draft)
    return Sweep(model, race)
