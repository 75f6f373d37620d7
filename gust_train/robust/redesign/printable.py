"""Turning a field into a design of a given volume that is in one piece and no finer than what was printed."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from gust_train.geometry.distance import signed_distance
from gust_train.geometry.topology import connectivity
from gust_train.geometry.widths import feature_widths
from gust_train.robust.redesign.fields import blurred, solid_neighbours
from gust_train.robust.redesign.symmetry import Mirrors

_REPAIRS = 12
# After so many repairs the volume is left to rise, as thinning one strut to thicken another leads nowhere.
_REPAIRS_AT_VOLUME = 7


@dataclass(frozen=True)
class Shape:
    design: np.ndarray
    field: np.ndarray


@dataclass(frozen=True)
class Printability:
    strut: int
    gap: int
    mirrors: Mirrors

    def lightest(self, side: int) -> Shape:
        """A square grid of the thinnest struts, which always qualifies."""
        field = np.maximum(*self._bars(side))
        return Shape((field > 0).astype(np.uint8), field)

    def tied(self, field: np.ndarray) -> np.ndarray:
        """With a thinnest strut down the cell, across it, or both, if the solid is no lattice without."""
        down, across = self._bars(len(field))
        options = np.stack([np.maximum(field, bars) for bars in (field, down, across, np.maximum(down, across))])
        return options[connectivity(options > 0).connected.argmax()]

    def _bars(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        # With an odd side the middle is a pixel's centre, so a bar has an odd width.
        half = math.ceil((self.strut - side % 2) / 2) + side % 2 / 2
        down = np.tile(half - np.abs(np.arange(side) + 0.5 - side / 2), (side, 1))
        return down, down.T

    def shaped(self, field: np.ndarray, volume: float) -> Shape | None:
        """Thin struts are thickened, narrow gaps filled and loose pieces dropped. None if that gives no lattice."""
        field, islands = self.mirrors.imposed(field), np.zeros(field.shape, bool)
        for repair in range(_REPAIRS):
            if repair < _REPAIRS_AT_VOLUME:
                field = field - np.quantile(np.where(islands, field.min(), field), 1 - np.clip(volume, 0.01, 1))
            design = _largest_piece(solid := _without_teeth(field > 0))
            islands = solid & (design == 0)
            if not connectivity(design[None]).connected[0]:
                if not repair:
                    field, volume = field + 0.5, (field > -0.5).mean()
                    continue
                return None
            faults = np.any(self._too_fine(design), axis=0)
            faults = faults if faults.any() else self._necks(design)
            if not faults.any():
                return Shape(design, np.where(islands, -0.1, field))
            field = field + self.mirrors.imposed(np.minimum(2 * blurred(faults, 1.3), 0.6))
        return None

    def _too_fine(self, design: np.ndarray) -> list[np.ndarray]:
        return [feature_widths(phase, least) < least for phase, least in ((design, self.strut), (1 - design, self.gap))]

    def _necks(self, design: np.ndarray) -> np.ndarray:
        """A neck is too short to count as a strut. It shows where rounding off the solid joins two voids."""
        radius = (self.strut - 1) / 2
        opened = (signed_distance(signed_distance(design) >= radius) >= -radius) & (design > 0)
        before, after = connectivity(np.stack([design == 0, ~opened])).pieces
        return (design > opened) & (after < before or not connectivity(opened[None]).connected[0])


def _without_teeth(solid: np.ndarray) -> np.ndarray:
    neighbours = solid_neighbours(solid)
    return np.where(neighbours == 2, solid, neighbours > 2)


def _largest_piece(solid: np.ndarray) -> np.ndarray:
    height, width = solid.shape
    labels, _ = ndimage.label(np.tile(solid, (3, 3)))
    largest = np.bincount(labels.ravel(), labels.ravel() > 0).argmax()
    # Within three cells, a piece may show its tie to the lattice in any one of its copies.
    return (solid & (labels == largest).reshape(3, height, 3, width).any((0, 2))).astype(np.uint8)
