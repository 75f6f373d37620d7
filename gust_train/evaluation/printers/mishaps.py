"""An accurate printer on which one cell in ten has one gross defect."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gust_train.evaluation.printers.bed import Bed
from gust_train.evaluation.printers.process import Process, drift

_DEFECT_RATE = 0.1


class Mishaps(Process):
    """The defect is a snapped strut, a missing chunk or a blob of stray material, equally often."""

    def __init__(self, bed: Bed) -> None:
        super().__init__(bed)
        self.rounded = bed.blur(bed.depth, 0.6)
        self.edge = bed.inside & (np.abs(bed.depth) < 1)
        crest = ndimage.maximum_filter(self.rounded, size=2 * round(1.5 / bed.step) + 1)
        spine = bed.inside & (self.rounded > np.maximum(crest - 0.2, 0.5))
        # Struts snap where they are slender.
        self.slender = spine & (self.rounded <= np.median(self.rounded[spine])) if spine.any() else spine

    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        bed = self.bed
        offset = 0.18 * drift(block, cell, 0.25, 0.2) + 0.13 * bed.noise(cell, 2.5)
        level = bed.warped(self.rounded + offset, cell, 0.25, 12)
        if cell.random() >= _DEFECT_RATE:
            return level
        defect = (self._snap, self._chip, self._blob)[cell.integers(3)]
        return defect(level, cell)

    def _snap(self, level: np.ndarray, cell: Generator) -> np.ndarray:
        site = self.bed.points(self.slender, 1, cell)
        half_width = min(float(self.rounded[self.slender].max(initial=0)), 6)
        return np.minimum(level, -self._lump(site, half_width + cell.uniform(2, 3), cell))

    def _chip(self, level: np.ndarray, cell: Generator) -> np.ndarray:
        return np.minimum(level, -self._lump(self.bed.points(self.edge, 1, cell), cell.uniform(5, 8), cell))

    def _blob(self, level: np.ndarray, cell: Generator) -> np.ndarray:
        return np.maximum(level, self._lump(self.bed.points(self.edge, 1, cell), cell.uniform(5, 8), cell))

    def _lump(self, site: np.ndarray, radius: float, cell: Generator) -> np.ndarray:
        return self.bed.discs(site, np.full(len(site), radius)) + 0.5 * self.bed.noise(cell, 2)
