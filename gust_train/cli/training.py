"""Commands that make a model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress


def pretrain(
    out: options.OutFolder,
    cells: Annotated[Path | None, Argument(help="Cells to train on. By default the recipe simulates them.")] = None,
    recipe: Annotated[str, Option(metavar="default|paper", help="The network, objective and schedule.")] = "default",
    steps: options.Steps = None,
    minutes: options.Minutes = None,
    batch: options.Batch = None,
    learning_rate: options.LearningRate = None,
    resolution: options.Resolution = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Train a prior from random weights. Run it again to resume."""
    from gust_train.fitting.job import Job
    from gust_train.steps import training

    with shown_progress() as progress:
        job = Job(steps, minutes, batch, learning_rate, seed, device, progress=progress)
        model = training.pretrain(cells, out, recipe=recipe, resolution=resolution, solid=solid, job=job)
    print(f"Wrote {out}: version {model.version()}, after {model.card.training['steps']:,} steps.")
