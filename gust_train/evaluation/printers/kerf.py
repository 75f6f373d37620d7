"""Laser cutting: a beam follows each opening's outline, and the slug within it drops out."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gust_train.evaluation.printers.bed import Bed
from gust_train.evaluation.printers.process import Process, drift

_COMPENSATION = 0.6
_HALF_KERF = 1.0
_STRIATION_PERIOD = 3.7


class Kerf(Process):
    """The cut widens where outlines crowd and in corners, is striated, and has a scar where it starts."""

    def __init__(self, bed: Bed) -> None:
        super().__init__(bed)
        openings, count = ndimage.label(bed.depth < -_COMPENSATION)
        self.to_path = bed.distance_to(openings > 0)
        path = np.abs(self.to_path) < bed.step
        self.starts = [path & (openings == label) for label in range(1, count + 1)]
        # Both are near 0 along a lone straight cut.
        crowding = bed.blur(path.astype(np.float32), 3) * 3.76 / bed.step - 1
        dwell = np.abs(2 * bed.blur((openings > 0).astype(np.float32), 2) - 1)
        dwell = bed.blur(dwell * path, 1) / (bed.blur(path.astype(np.float32), 1) + 1e-3)
        self.half_kerf = _HALF_KERF * (1 + 0.25 * np.clip(crowding, 0, 1) + 0.7 * dwell)

    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        bed = self.bed
        focus = drift(block, cell, 0.07, 0.06) * np.exp(0.1 * bed.noise(cell, 10))
        wavenumber = 2 * np.pi / _STRIATION_PERIOD
        striations = sum(np.sin(wavenumber * axis + 2 * bed.noise(cell, 4)) for axis in (bed.y, bed.x))
        sheet = self.to_path - focus * self.half_kerf + 0.17 * striations
        pierced = np.concatenate([np.empty((0, 2)), *(bed.points(start, 1, cell) for start in self.starts)])
        sheet = np.minimum(sheet, -bed.discs(pierced, cell.uniform(1.4, 2.2, len(pierced))))
        frozen = bed.scattered(np.abs(sheet) < 0.3, 0.008 * drift(block, cell, 0.4, 0.1), cell)
        dross = bed.discs(frozen, cell.uniform(0.7, 1.3, len(frozen)))
        return bed.warped(np.maximum(sheet, dross), cell, 0.2, 16)
