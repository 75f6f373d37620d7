"""The command that turns photos of printed blocks into cells."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress
from gust_train.errors import InputError


def segment(
    photos: Annotated[list[Path], Argument(help="JPEG, PNG, TIFF or HEIC files, or folders of them.")],
    out: options.OutFile,
    designs: Annotated[Path | None, Option(help="What was printed: the folder from `plate`, or any designs.")] = None,
    grid: Annotated[int | None, Option(help="Cells along a block's side. By default the designs' own, or 5.")] = None,
    cell_mm: options.CellMm = None,
    thickness_mm: Annotated[float | None, Option(help="A block's height, to check for side walls.")] = None,
    resolution: Annotated[int | None, Option(help="A cell's pixels a side. By default 64, or --add-to's.")] = None,
    all_cells: Annotated[bool, Option("--all-cells", help="Keep the cells next to the frame too.")] = False,
    build: Annotated[str | None, Option(help="A name for the build that these blocks were printed in.")] = None,
    add_to: Annotated[Path | None, Option(metavar="CELLS", help="A cell set to extend. It may be --out.")] = None,
    overrides: Annotated[Path | None, Option(metavar="FILE", help="A CSV file of corrections.")] = None,
    max_wall: Annotated[float, Option(help="Leave out cells that show more pixels of side wall.")] = 0.5,
    max_blur: Annotated[float, Option(help="Leave out cells whose edges are blurred over more pixels.")] = 1.5,
    linear: Annotated[bool, Option("--linear", help="The photos hold linear light, not sRGB.")] = False,
    solid: Annotated[str | None, Option(metavar="black|white", help="Which is solid in images of designs.")] = None,
) -> None:
    """Find the blocks in photos, recognise their designs and cut out their cells, with a page to review."""
    if designs is None:
        raise InputError("--designs is missing. Give the folder that `gust plate` wrote, or the designs printed.")
    from gust_train.steps import photos as step

    with shown_progress() as progress:
        result, outputs = step.segment(
            photos,
            designs,
            out,
            grid=grid,
            cell_mm=cell_mm,
            thickness_mm=thickness_mm,
            resolution=resolution,
            all_cells=all_cells,
            build=build,
            add_to=add_to,
            overrides=overrides,
            max_wall=max_wall,
            max_blur=max_blur,
            linear=linear,
            solid=solid,
            progress=progress,
        )
    for line in (*result.problems, *result.advice):
        print(line, file=sys.stderr)
    if repeatability := result.repeatability_text():
        print(repeatability)
    total = f", which now holds {len(result.cells.fabricated):,}" if add_to else ""
    print(f"Wrote {result.summary()}, to {out}{total}. Open {outputs.page} to review them.")
