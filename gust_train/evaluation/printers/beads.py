"""Extrusion: a nozzle lays beads of finite width along perimeters, then fills the inside."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gust_train.evaluation.printers.bed import Bed
from gust_train.evaluation.printers.process import Process, drift

_WIDTH = 3.0
_INFILL_PITCH = 2.6
_BACKLASH = 0.35
_SEAMS_PER_AREA = 0.003


class Beads(Process):
    """No wall is thinner than a bead, corners are round, and starved beads leave slits between them."""

    def __init__(self, bed: Bed) -> None:
        super().__init__(bed)
        depth = bed.blur(bed.depth, 0.5)
        core = depth > (_WIDTH - bed.step) / 2
        # A wall with no room for a loop gets one bead along the ridge of its distance field.
        ridge = (bed.depth > 0) & (ndimage.maximum_filter(depth, 3) - depth < 0.3 * bed.step)
        self.perimeter = (core & ~ndimage.binary_erosion(core, border_value=1)) | (ridge & ~core)
        self.to_perimeter = bed.distance_to(self.perimeter) + bed.step / 2
        self.beyond_infill = np.maximum(1.1 * _WIDTH - depth, 0)
        # Loops keep the solid on one side, so the direction of travel is the edge's normal turned by 90°.
        slope_down, slope_right = np.gradient(bed.blur(bed.depth, 1), bed.step)
        self.travel = np.tanh(3 * slope_right), np.tanh(-3 * slope_down)

    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        bed = self.bed
        radius = 0.54 * _WIDTH * drift(block, cell, 0.055, 0.045)
        lag = _BACKLASH * drift(block, cell, 0.25, 0.1)
        down, right = (cell.normal(0, 0.25) + 0.4 * bed.noise(cell, 7) - lag * travel for travel in self.travel)
        walls = radius * (1 + 0.11 * bed.noise(cell, 3.5)) - self.to_perimeter
        seams = bed.scattered(self.perimeter, _SEAMS_PER_AREA / bed.step, cell)
        oozed = bed.discs(seams, radius * cell.uniform(1.2, 1.7, len(seams)))
        return bed.moved(np.maximum.reduce([walls, oozed, self._infill(radius, cell)]), down, right)

    def _infill(self, radius: float, cell: Generator) -> np.ndarray:
        """Diagonal lines, whose phase differs between cells as their pitch does not divide the lattice's."""
        bed = self.bed
        lines = (bed.x + bed.y) / (2**0.5 * _INFILL_PITCH) + cell.random()
        to_line = np.hypot(_INFILL_PITCH * (lines - np.rint(lines)), self.beyond_infill)
        return radius * (1 + 0.15 * bed.noise(cell, 3.5)) - to_line
