"""Powder sintering: grains fuse where the beam and the heat that builds up make them hot enough."""

import numpy as np
from numpy.random import Generator

from gust_train.evaluation.printers.bed import Bed
from gust_train.evaluation.printers.process import Process, drift

_SPOT = 1.2
_CONDUCTION = 4.0
_TRAIL = 2.0
_BUILD_UP = 0.4
_SINTER_HEAT = 0.6
_GRAINS_PER_AREA = 0.035
_PORES_PER_AREA = 0.002


class Powder(Process):
    """Thick parts run hot and swell, thin ones stay lean; edges are grainy and the inside is porous."""

    def __init__(self, bed: Bed) -> None:
        super().__init__(bed)
        self.beam = bed.blur(bed.solid, _SPOT)
        # The hatch advances down the bed, so each line is preheated by those above it.
        self.stored = bed.moved(bed.blur(bed.solid, _CONDUCTION), _TRAIL, 0)

    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        bed = self.bed
        power = drift(block, cell, 0.045, 0.035) * np.exp(0.05 * bed.noise(cell, 8))
        heat = power * (self.beam + _BUILD_UP * drift(block, cell, 0.15, 0.08) * self.stored)
        # Heat falls by about a third per unit across an edge; this turns it into a distance.
        fused = 3 * (heat - _SINTER_HEAT * np.exp(0.13 * bed.noise(cell, 0.8)))
        grains = bed.scattered((fused < 0) & (fused > -0.6), _GRAINS_PER_AREA, cell)
        pores = bed.scattered(fused > 1, _PORES_PER_AREA * drift(block, cell, 0.3, 0.1), cell)
        stuck = bed.discs(grains, cell.lognormal(0, 0.25, len(grains)))
        return np.minimum(np.maximum(fused, stuck), -bed.discs(pores, cell.lognormal(-0.1, 0.3, len(pores))))
