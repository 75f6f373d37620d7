"""The command that turns designs into blocks to print."""

import sys
from typing import Annotated

from typer import Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress


def plate(
    designs: options.Designs,
    out: options.OutFolder,
    cell_mm: options.CellMm = None,
    grid: Annotated[int | None, Option(help="Cells along a block's side. By default the designs' own, or 5.")] = None,
    frame_mm: Annotated[float | None, Option(help="The frame's width. By default the designs' own, or 1.5.")] = None,
    thickness_mm: Annotated[float | None, Option(help="A block's height. By default the designs' own, or 2.")] = None,
    copies: Annotated[int, Option(help="Blocks of each design. Two show how much blocks differ.")] = 2,
    plate_mm: Annotated[str, Option(metavar="WIDTHxDEPTH", help="The usable area of the build plate.")] = "200x200",
    gap_mm: Annotated[float, Option(help="The least room between blocks.")] = 3.0,
    min_feature_mm: Annotated[float, Option(help="Name the designs with struts or gaps under this width.")] = 0.4,
    choose: Annotated[
        int | None, Option(metavar="N", help="Print only the N designs that best span widths, gaps and directions.")
    ] = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
) -> None:
    """Write blocks to print or cut: STL, 3MF, SVG and DXF, and a sheet that shows what is where."""
    from gust_train.steps import printing

    with shown_progress() as progress:
        order = printing.plate(
            designs,
            out,
            cell_mm=cell_mm,
            grid=grid,
            frame_mm=frame_mm,
            thickness_mm=thickness_mm,
            copies=copies,
            plate_mm=plate_mm,
            gap_mm=gap_mm,
            min_feature_mm=min_feature_mm,
            choose=choose,
            solid=solid,
            seed=seed,
            progress=progress,
        )
    for warning in order.warnings:
        print(warning, file=sys.stderr)
    print(f"Wrote {order.summary()} to {out}. Open {out / 'sheet.html'} to see what is where.")
