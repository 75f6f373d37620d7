"""Commands that write a cell set."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress


def designs(
    count: Annotated[int, Option("-n", help="How many designs.")],
    out: options.OutFile,
    resolution: Annotated[int, Option(help="Pixels a side.")] = 64,
    cell_mm: options.CellMm = None,
    seed: options.Seed = 0,
) -> None:
    """Generate varied, connected, printable unit cells."""
    from gust_train.steps import designs as step

    step.designs(count, out, resolution=resolution, seed=seed, cell_mm=cell_mm)
    print(f"Wrote {count:,} designs to {out}.")


def synthesize(
    designs: options.Designs,
    process: Annotated[
        str, Option(help="A YAML file, or paper-source, paper-target, resin, filament, etch or powder.")
    ],
    copies: Annotated[int, Option(help="Cells to make of each design.")],
    out: options.OutFile,
    block_size: Annotated[int, Option(help="Cells in a block, which share part of their randomness.")] = 9,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Simulate the fabrication of designs."""
    from gust_train.steps import synthesis

    with shown_progress() as progress:
        given = synthesis.synthesize(
            designs,
            process,
            copies,
            out,
            block_size=block_size,
            solid=solid,
            seed=seed,
            device=device,
            progress=progress,
        )
    print(_wrote(copies, len(given.nominal), out))


def sample(
    model: options.ModelPath,
    designs: options.Designs,
    count: options.Samples,
    out: options.OutFile,
    maps: Annotated[
        Path | None, Option(metavar="DIR", help="Also write images of the likeliest shape and of probabilities.")
    ] = None,
    layout: Annotated[
        bool, Option("--layout", help="The designs are free layouts. A model trained on tiles takes them so anyway.")
    ] = False,
    beyond: Annotated[
        str | None,
        Option(metavar="void|pattern", help="What lies beyond a layout's border. By default as in training."),
    ] = None,
    cell_mm: options.CellMm = None,
    evaluations: options.Evaluations = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Draw the cells that a model predicts for designs."""
    from gust_train.steps import sampling

    with shown_progress() as progress:
        given = sampling.sample(
            model,
            designs,
            count,
            out,
            maps=maps,
            layout=layout,
            beyond=beyond,
            cell_mm=cell_mm,
            evaluations=evaluations,
            solid=solid,
            seed=seed,
            device=device,
            progress=progress,
        )
    print(_wrote(count, len(given.nominal), out))
    if maps is not None:
        print(f"Wrote their likeliest shapes and probabilities to {maps}.")


def _wrote(copies: int, designs: int, out: Path) -> str:
    return f"Wrote {copies * designs:,} cells of {designs:,} designs to {out}."
