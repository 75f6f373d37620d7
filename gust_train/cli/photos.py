"""The command that turns photos of printed blocks into cells, and micrographs of free layouts into tiles."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from gust_train.cli import options
from gust_train.cli.console import shown_progress
from gust_train.errors import InputError

if TYPE_CHECKING:
    from gust_train.imaging.layouts.pairs import Pairing
    from gust_train.imaging.results import Segmentation

_MAX_WALL, _MAX_BLUR = 0.5, 1.5


class SeveralLayouts(TyperCommand):
    """Click gives an option one value. This repeats `--layouts` before each word up to the next option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread, within = list[str](), False
        for word in args:
            if word.startswith("-"):
                within = word.partition("=")[0] == "--layouts"
            elif within and spread[-1] != "--layouts":
                spread.append("--layouts")
            spread.append(word)
        return super().parse_args(ctx, spread)


def segment(
    photos: Annotated[list[Path], Argument(help="JPEG, PNG, TIFF or HEIC files, or folders of them.")],
    out: options.OutFile,
    designs: Annotated[Path | None, Option(help="What was printed: the folder from `plate`, or any designs.")] = None,
    layouts: Annotated[
        list[Path] | None, Option(metavar="LAYOUTS...", help="Instead, the free layout of each micrograph, in order.")
    ] = None,
    tile: Annotated[int | None, Option(help="With --layouts, a tile's pixels a side. By default up to 1024.")] = None,
    grid: Annotated[int | None, Option(help="Cells along a block's side. By default the designs' own, or 5.")] = None,
    cell_mm: options.CellMm = None,
    thickness_mm: Annotated[float | None, Option(help="A block's height, to check for side walls.")] = None,
    resolution: Annotated[int | None, Option(help="A cell's pixels a side. By default 64, or --add-to's.")] = None,
    all_cells: Annotated[bool, Option("--all-cells", help="Keep the cells next to the frame too.")] = False,
    build: Annotated[str | None, Option(help="A name for the build that these blocks were printed in.")] = None,
    add_to: Annotated[Path | None, Option(metavar="CELLS", help="A cell set to extend. It may be --out.")] = None,
    overrides: Annotated[Path | None, Option(metavar="FILE", help="A CSV file of corrections.")] = None,
    max_wall: Annotated[float, Option(help="Leave out cells that show more pixels of side wall.")] = _MAX_WALL,
    max_blur: Annotated[float, Option(help="Leave out cells whose edges are blurred over more pixels.")] = _MAX_BLUR,
    linear: Annotated[bool, Option("--linear", help="The photos hold linear light, not sRGB.")] = False,
    solid: Annotated[str | None, Option(metavar="black|white", help="Which is solid in images of designs.")] = None,
) -> None:
    """Find the blocks in photos, recognise their designs and cut out their cells, with a page to review.

    With --layouts, register each micrograph to its layout and cut tiles.
    """
    if layouts:
        for_blocks = {
            "--designs": designs is not None,
            "--grid": grid is not None,
            "--cell-mm": cell_mm is not None,
            "--thickness-mm": thickness_mm is not None,
            "--resolution": resolution is not None,
            "--all-cells": all_cells,
            "--overrides": overrides is not None,
            "--max-wall": max_wall != _MAX_WALL,
            "--max-blur": max_blur != _MAX_BLUR,
        }
        if given := [option for option, used in for_blocks.items() if used]:
            raise InputError(
                f"{given[0]} is for photos of blocks, and --layouts for micrographs. Leave out one of them."
            )
        return _segment_layouts(photos, layouts, out, tile=tile, build=build, add_to=add_to, solid=solid)
    if designs is None:
        raise InputError(
            "--designs is missing. Give the folder that `gust plate` wrote, or the designs printed; "
            "or --layouts for micrographs."
        )
    if tile is not None:
        raise InputError("--tile is for micrographs with --layouts. For the size of a cell, give --resolution.")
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
    if repeatability := result.repeatability_text():
        print(repeatability)
    _print_outcome(result, out, outputs.page, added=add_to is not None)


def _segment_layouts(micrographs: list[Path], layouts: list[Path], out: Path, **settings: Any) -> None:
    from gust_train.steps import photos as step

    with shown_progress() as progress:
        result, outputs = step.segment_layouts(micrographs, layouts, out, progress=progress, **settings)
    _print_outcome(result, out, outputs.page, added=settings["add_to"] is not None)


def _print_outcome(result: "Segmentation | Pairing", out: Path, page: Path, *, added: bool) -> None:
    for line in (*result.problems, *result.advice):
        print(line, file=sys.stderr)
    total = f", which now holds {len(result.cells.fabricated):,}" if added else ""
    print(f"Wrote {result.summary()}, to {out}{total}. Open {page} to review them.")
