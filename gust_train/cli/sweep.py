"""The command that sweeps fine-tuning's settings."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress
from gust_train.cli.training import Printer, Resin, Setting, Start, print_trained

Address = Annotated[
    str | None, Option(envvar="GUST_RAY_ADDRESS", metavar="ray://HOST:10001|local", help="The Ray to run on.")
]
GpusPerTrial = Annotated[
    float | None,
    Option(envvar="GUST_GPUS_PER_TRIAL", help="A task's share of a GPU. By default 0.25 where Ray has one already."),
]
CpusPerTrial = Annotated[int, Option(help="A task's CPU cores.")]


def sweep(
    cells: options.Cells,
    printer: Printer,
    resin: Resin,
    setting: Setting = "default",
    start: Start = None,
    out: Annotated[Path | None, Option(help="A folder for the model and the report, besides MLflow.")] = None,
    register: options.Register = True,
    trials: Annotated[int | None, Option(help="Try only the first so many settings. 1 is the default alone.")] = None,
    freeze: Annotated[
        list[str] | None, Option(help="A freeze strategy to try. May be repeated. By default six.")
    ] = None,
    learning_rate: Annotated[
        list[float] | None, Option(help="A peak learning rate to try. May be repeated. By default three a strategy.")
    ] = None,
    folds: Annotated[int, Option(help="Splits by design. A third of them choose the rates, and the rest grade.")] = 3,
    steps: options.Steps = None,
    minutes: options.Minutes = None,
    batch: options.Batch = None,
    resolution: options.Resolution = None,
    cell_mm: options.CellMm = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    address: Address = None,
    gpus_per_trial: GpusPerTrial = None,
    cpus_per_trial: CpusPerTrial = 1,
) -> None:
    """Compare freeze strategies and learning rates, and fine-tune with the best. Run it again to resume."""
    from gust_train.fitting.job import Job
    from gust_train.fitting.trials import Search
    from gust_train.platform.cluster import Compute
    from gust_train.platform.names import process_named
    from gust_train.reports.pages import REPORT
    from gust_train.steps import sweep as step

    with shown_progress() as progress:
        swept = step.sweep(
            cells,
            out,
            process_named(printer, resin, setting),
            search=Search(trials, freeze or (), learning_rate or ()),
            compute=Compute(address, gpus_per_trial, cpus_per_trial),
            start=start,
            folds=folds,
            resolution=resolution,
            cell_mm=cell_mm,
            solid=solid,
            job=Job(steps, minutes, batch, seed=seed, device=device, progress=progress),
            register=register,
        )
    print(swept.race.headline())
    print_trained(swept.trained)
    if swept.trained.folder is not None:
        print(f"The sweep's report is {swept.trained.folder / REPORT}.")
    else:
        print(f"The sweep's {REPORT} is among the artifacts of its run in MLflow: see `gust ui`.")
