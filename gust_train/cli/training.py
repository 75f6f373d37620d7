"""Commands that make a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress
from gust_train.cli.registry import registered_line

if TYPE_CHECKING:
    from gust_train.steps.training import Trained

Printer = Annotated[str, Option(help="The printer that made the cells.")]
Resin = Annotated[str, Option(help="Its resin, filament or powder.")]
Setting = Annotated[str, Option(help="Its setting, such as a layer height.")]
Start = Annotated[str | None, Option("--from", help="The model to start from. By default the prior.")]


def print_trained(trained: "Trained") -> None:
    if trained.folder:
        print(f"Wrote {trained.folder}: version {trained.model.version()}.")
    print(trained.model.card.standing())
    if trained.version:
        print(registered_line(trained.version))


def pretrain(
    out: options.OutFolder,
    cells: Annotated[Path | None, Argument(help="Cells to train on. By default the recipe simulates them.")] = None,
    recipe: Annotated[str, Option(metavar="default|paper", help="The network, objective and schedule.")] = "default",
    start: Annotated[str | None, Option("--from", help="A prior to train further. By default random weights.")] = None,
    steps: options.Steps = None,
    minutes: options.Minutes = None,
    batch: options.Batch = None,
    learning_rate: options.LearningRate = None,
    resolution: options.Resolution = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Train a prior. Run it again to resume."""
    from gust_train.fitting.job import Job
    from gust_train.steps import training

    with shown_progress() as progress:
        job = Job(steps, minutes, batch, learning_rate, seed, device, progress=progress)
        model = training.pretrain(cells, out, recipe=recipe, start=start, resolution=resolution, solid=solid, job=job)
    print(f"Wrote {out}: version {model.version()}, after {model.card.training['steps']:,} steps.")


def finetune(
    cells: options.Cells,
    printer: Printer,
    resin: Resin,
    setting: Setting = "default",
    start: Start = None,
    freeze: Annotated[
        str, Option(help="none, attention, spade-attention, all-but-bias-norm, blocks:1,2 or lora:4.")
    ] = "none",
    out: Annotated[Path | None, Option(help="A folder to write the model to, besides the registry.")] = None,
    register: options.Register = True,
    folds: options.Folds = 3,
    steps: options.Steps = None,
    minutes: options.Minutes = None,
    batch: options.Batch = None,
    learning_rate: options.LearningRate = None,
    resolution: options.Resolution = None,
    cell_mm: options.CellMm = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Learn one printer, resin and setting from its cells. Run it again to resume."""
    from gust_train.fitting.job import Job
    from gust_train.platform.names import process_named
    from gust_train.steps import training

    process = process_named(printer, resin, setting)
    with shown_progress() as progress:
        trained = training.finetune(
            cells,
            out,
            process,
            start=start,
            freeze=freeze,
            folds=folds,
            resolution=resolution,
            cell_mm=cell_mm,
            solid=solid,
            job=Job(steps, minutes, batch, learning_rate, seed, device, progress=progress),
            register=register,
        )
    print_trained(trained)


def baseline(
    kind: Annotated[str, Argument(metavar="grf|morphology|direct")],
    cells: options.Cells,
    out: options.OutFolder,
    folds: options.Folds = 3,
    steps: options.Steps = None,
    minutes: options.Minutes = None,
    resolution: options.Resolution = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Fit a simpler model to compare with: a random field, dilation and erosion, or diffusion without a prior."""
    from gust_train.fitting.job import Job
    from gust_train.steps import training

    with shown_progress() as progress:
        job = Job(steps, minutes, seed=seed, device=device, progress=progress)
        model = training.baseline(kind, cells, out, folds=folds, resolution=resolution, solid=solid, job=job)
    print(f"Wrote {out}: version {model.version()}.\n{model.card.standing()}")
