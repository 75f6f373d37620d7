"""A bounded part of a cell set, so that a fit of a few numbers costs no more for a huge set than for a large one."""

import numpy as np

from gust_train.geometry.cellset import CellSet


def thinned(cells: CellSet, seed: int, *, most_designs: int = 64, most_cells: int = 64) -> CellSet:
    """Random designs among those that have cells, each with at most `most_cells` of them."""
    rng = np.random.default_rng(seed % 2**64)
    designs = np.sort(rng.permutation(np.unique(cells.design))[:most_designs])
    kept = np.concatenate([rng.permutation(np.flatnonzero(cells.design == index))[:most_cells] for index in designs])
    design = np.searchsorted(designs, cells.design[kept])
    return CellSet(cells.nominal[designs], cells.fabricated[kept], design, periodic=cells.periodic)
