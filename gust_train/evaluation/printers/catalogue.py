"""The test processes by name, and seeded printing with them."""

import hashlib
from dataclasses import replace

import numpy as np

from gust_train.errors import InputError
from gust_train.evaluation.printers.beads import Beads
from gust_train.evaluation.printers.bed import Bed
from gust_train.evaluation.printers.etch import Etch
from gust_train.evaluation.printers.inkjet import Inkjet
from gust_train.evaluation.printers.kerf import Kerf
from gust_train.evaluation.printers.mishaps import Mishaps
from gust_train.evaluation.printers.powder import Powder
from gust_train.evaluation.printers.process import Process
from gust_train.evaluation.printers.scatter import Scatter
from gust_train.geometry.cellset import CellSet

PRINTERS: dict[str, type[Process]] = {
    "scatter": Scatter,
    "beads": Beads,
    "etch": Etch,
    "powder": Powder,
    "mishaps": Mishaps,
    "kerf": Kerf,
    "inkjet": Inkjet,
}
HELD_OUT = ("kerf", "inkjet")
"""The processes that no setting may be tuned on."""


def print_cells(designs: CellSet, printer: str, copies: int, *, seed: int = 0, block_size: int = 9) -> CellSet:
    """`copies` cells of each design, design by design, in blocks of `block_size` cells of one design.

    A cell depends only on the printer, the seed, the block size, its design's pixels and its index among
    that design's copies. Blocks are numbered from 0 across the whole set.
    """
    if printer not in PRINTERS:
        raise InputError(f"There is no test process named '{printer}'. Choose from {', '.join(PRINTERS)}.")
    if copies < 1 or block_size < 1:
        raise InputError(f"'copies' is {copies} and 'block_size' is {block_size}. Both must be at least 1.")
    cells = np.empty((len(designs.nominal), copies, *designs.shape), np.uint8)
    for index, digest in enumerate(designs.design_hashes()):
        bed = Bed(designs.nominal[index])
        process = PRINTERS[printer](bed)
        for copy in range(copies):
            block = _generator(f"{printer}/{seed}/{digest}/block/{copy // block_size}")
            cell = _generator(f"{printer}/{seed}/{digest}/cell/{copy}")
            cells[index, copy] = bed.pixels(process.fabricate(block, cell))
    design, copy_index = np.divmod(np.arange(len(cells) * copies), copies)
    blocks_per_design = -(-copies // block_size)
    return replace(
        designs.designs_only(),
        fabricated=cells.reshape(-1, *designs.shape),
        design=design,
        block=design * blocks_per_design + copy_index // block_size,
    )


def _generator(label: str) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(hashlib.sha256(label.encode()).digest(), "little"))
