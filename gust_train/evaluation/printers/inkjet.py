"""Material jetting: droplets land on a raster, spread, and merge under surface tension."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gust_train.evaluation.printers.process import Process, drift

_PITCH = 1.7
_SPREAD = 1.0
_CAPILLARY_LENGTH = 1.2
_WETTING_HEIGHT = 0.38
_WEAK_NOZZLES = 0.04


class Inkjet(Process):
    """Edges are scalloped and rounded, and each nozzle leaves its own streak along the rows of a block."""

    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        bed = self.bed
        film = bed.blur(self._droplets(block, cell), _SPREAD)
        pinning = _WETTING_HEIGHT * drift(block, cell, 0.06, 0.04) * np.exp(0.12 * bed.noise(cell, 2.5))
        wet = np.clip(0.5 + 4 * (film - pinning), 0, 1)
        # Diffusing and thresholding moves an edge by its curvature, as surface tension does.
        return bed.blur(wet, _CAPILLARY_LENGTH) - 0.5

    def _droplets(self, block: Generator, cell: Generator) -> np.ndarray:
        """The landed volume on the bed, 1 on average within solid."""
        bed = self.bed
        pitch, shape = _PITCH / bed.step, bed.depth.shape
        nozzles, shots = (int(size / pitch) for size in shape)
        strength = block.lognormal(0, 0.07, (nozzles, 1))
        strength[block.random(nozzles) < _WEAK_NOZZLES] *= 0.45
        aim = block.normal(0, 0.2, (2, nozzles, 1))
        # The raster's pitch does not divide the lattice's, so its phase differs between cells.
        targets = (np.indices((nozzles, shots)) + cell.random((2, 1, 1))) * pitch - 0.5
        fired = ndimage.map_coordinates(bed.depth, targets, order=1, mode="nearest") > 0
        volumes = drift(block, cell, 0.04, 0.04) * strength * cell.lognormal(0, 0.08, fired.shape)
        # Droplets scatter most along the head's travel.
        flight = cell.normal(size=targets.shape) * np.array([0.2, 0.4])[:, None, None]
        landed = np.rint(targets + (aim + flight) / bed.step).astype(int)
        spots = np.ravel_multi_index((landed[0][fired], landed[1][fired]), shape, mode="clip")
        total = np.bincount(spots, volumes[fired] * pitch**2, bed.depth.size)
        return total.reshape(shape).astype(np.float32)
