"""How much can be printed at once. All of it is checked before any outline is traced."""

import numpy as np
from scipy import ndimage

from gust_train.errors import InputError
from gust_train.geometry.block import Block, check_count
from gust_train.geometry.cellset import CellSet
from gust_train.printing.names import shown_name

MAX_DESIGNS = 500
MAX_BLOCKS = 2_000
MAX_LIBRARY = 300_000
MAX_LATTICE_PIXELS = 5_120
# Beyond this, the 32-bit numbers of STL could not keep neighbouring rings apart.
MAX_BLOCK_PIXELS = 10_000
MAX_BLOCK_EDGE, MAX_TOTAL_EDGE = 500_000, 10_000_000
MAX_HOLES = 10_000


def check_request(library: CellSet, block: Block, copies: int, choose: int | None) -> None:
    (height, width), count = library.shape, len(library.nominal)
    if not library.periodic:
        raise InputError("These are tiles of a free layout, which do not repeat in a block. Give unit cells.")
    if height != width:
        raise InputError(f"The unit cell is {height} × {width} pixels, which is not square. Crop or tile it.")
    check_count("--copies", copies, MAX_BLOCKS)
    if choose is not None:
        check_count("--choose", choose, MAX_DESIGNS)
        if count > MAX_LIBRARY:
            raise InputError(f"{count:,} designs are over the limit of {MAX_LIBRARY:,} to choose from. Give fewer.")
    elif count > MAX_DESIGNS:
        raise InputError(f"{count:,} designs are over the limit of {MAX_DESIGNS} to print. Pick some with --choose N.")
    if (blocks := (choose or count) * copies) > MAX_BLOCKS:
        raise InputError(f"{blocks:,} blocks are over the limit of {MAX_BLOCKS:,}. Give fewer designs or --copies.")
    if block.grid * width > MAX_LATTICE_PIXELS:
        raise InputError(
            f"{block.grid} cells of {width:,} pixels are over the limit of {MAX_LATTICE_PIXELS:,} pixels along a "
            "block. Give a smaller --grid, or scale the designs down."
        )
    if block.side_mm / block.cell_mm * width > MAX_BLOCK_PIXELS or block.frame_mm < block.side_mm / MAX_BLOCK_PIXELS:
        raise InputError(
            f"--frame-mm is {block.frame_mm:g}, out of all proportion to cells of {block.cell_mm:g} mm. "
            "Give both in millimetres."
        )


def check_detail(designs: CellSet, block: Block) -> None:
    total = 0
    for name, design in zip(designs.name, designs.nominal, strict=True):
        edge = block.grid**2 * sum(int((design != np.roll(design, 1, axis)).sum()) for axis in (0, 1))
        holes = block.grid**2 * ndimage.label(design == 0, np.ones((3, 3)))[1]
        if edge > MAX_BLOCK_EDGE or holes > MAX_HOLES:
            raise InputError(
                f"A block of '{shown_name(name)}' would have {edge:,} pixels of edge and about {holes:,} holes; the "
                f"limits are {MAX_BLOCK_EDGE:,} and {MAX_HOLES:,}. Give a smaller --grid, or clear it of specks."
            )
        total += edge
        if total > MAX_TOTAL_EDGE:
            raise InputError(
                f"The designs' blocks are over the limit of {MAX_TOTAL_EDGE:,} pixels of edge in all. "
                "Give fewer designs, or a smaller --grid."
            )
