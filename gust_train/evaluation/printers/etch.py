"""Wet etching: the etchant undercuts a rough mask equally in all directions."""

import numpy as np
from numpy.random import Generator

from gust_train.evaluation.printers.bed import Bed
from gust_train.evaluation.printers.process import Process, drift

_MASK_BIAS = 1.2
_UNDERCUT = 1.55
_LOADING = 0.6
_PINHOLES_PER_AREA = 0.0004


class Etch(Process):
    """Solid thins, least beside narrow openings and where much open area uses the etchant up."""

    def __init__(self, bed: Bed) -> None:
        super().__init__(bed)
        opening = 1 - bed.solid
        supply = np.minimum(0.25 + 1.9 * bed.blur(opening, 3.5), 1.15)
        depletion = (1 + _LOADING / 2) / (1 + _LOADING * bed.blur(opening, 20))
        self.undercut = _UNDERCUT * supply * depletion

    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        bed = self.bed
        mask = bed.depth + _MASK_BIAS + 0.3 * bed.noise(cell, 0.9) + 0.2 * bed.noise(cell, 3)
        pinholes = bed.scattered(bed.depth > 0, _PINHOLES_PER_AREA, cell)
        mask = np.minimum(mask, -bed.discs(pinholes, cell.uniform(0.3, 0.7, len(pinholes))))
        rate = drift(block, cell, 0.055, 0.045) * np.exp(0.09 * bed.noise(cell, 10))
        return bed.distance_to(mask < 0) - rate * self.undercut
