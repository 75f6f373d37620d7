"""Resin printing: light scatters beyond the mask, and resin cures where the dose passes a threshold."""

import numpy as np
from numpy.random import Generator

from gust_train.evaluation.printers.bed import Bed
from gust_train.evaluation.printers.process import Process, drift

_FOCUS = 1.2
_HALO = 4.0
_SCATTERED_SHARE = 0.38
_CURE_DOSE = 0.3
_SHRINKAGE = 0.012


class Scatter(Process):
    """Edges grow most beside much solid, so inner corners round off and narrow gaps fill."""

    def __init__(self, bed: Bed) -> None:
        super().__init__(bed)
        self.direct = bed.blur(bed.solid, _FOCUS)
        self.halo = bed.blur(bed.solid, _HALO)

    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        bed = self.bed
        share = _SCATTERED_SHARE * drift(block, cell, 0.08, 0.03)
        exposure = drift(block, cell, 0.06, 0.06) * np.exp(0.06 * bed.noise(cell, 9))
        threshold = _CURE_DOSE * np.exp(0.035 * bed.noise(cell, 1.2))
        dose = exposure * ((1 - share) * self.direct + share * self.halo)
        strain = _SHRINKAGE * drift(block, cell, 0.3, 0.2)
        down, right = (0.3 * bed.noise(cell, 14) - strain * (axis - axis.mean()) for axis in (bed.y, bed.x))
        return bed.moved(dose - threshold, down, right)
