"""Holes, breaks and bridges, found by matching a cell's voids with its design's."""

import numpy as np
from scipy import ndimage

DEFECTS = ("holes", "breaks", "bridges")
# Solid joins only through edges, so void also passes through corners.
_THROUGH_CORNERS = np.ones((3, 3))
# In pixels, the smallest first, so that it wins a tie.
_SHIFTS = np.array([0, -1, 1, -2, 2, -3, 3])


def find_defects(cells: np.ndarray, design: np.ndarray) -> np.ndarray:
    """`(cells, 3)`: whether each cell has any of `DEFECTS`, within its window.

    Allowing for a small shift, each void of the design is matched with the cell's void that overlaps it most. A break
    gives two the same match. A hole is an enclosed void without a match that lies mostly in the design's solid.
    A bridge cuts an unmatched piece off a void of the design, or fills an enclosed one.
    """
    drawn, drawn_enclosed = _voids(design)
    found = np.empty((len(cells), len(DEFECTS)), bool)
    for index, cell in enumerate(cells):
        made, enclosed = _voids(cell)
        # Row and column 0 stand for solid.
        overlap = np.zeros((len(drawn_enclosed), len(enclosed)), int)
        np.add.at(overlap, (ndimage.shift(drawn, _shift(cell, design), order=0, mode="nearest"), made), 1)
        in_solid = overlap[0] >= overlap[1:].sum(0)
        overlap[0] = overlap[:, 0] = 0
        match = overlap.argmax(1)
        claims = np.bincount(match, minlength=len(enclosed))
        unmatched = claims == 0
        found[index] = (
            (unmatched & in_solid & enclosed).any(),
            (claims[1:] > 1).any(),
            (unmatched & ~in_solid).any() or (drawn_enclosed & (match == 0)).any(),
        )
    return found


def _shift(cell: np.ndarray, design: np.ndarray) -> np.ndarray:
    """The rows and columns by which to move the design for it to overlap the cell most."""
    overlaps = np.fft.irfft2(np.fft.rfft2(cell) * np.fft.rfft2(design).conj(), design.shape).round()
    near = overlaps.take(_SHIFTS, 0, mode="wrap").take(_SHIFTS, 1, mode="wrap")
    return _SHIFTS[list(np.unravel_index(near.argmax(), near.shape))]


def _voids(cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels from 1, and for each label from 0, whether it is a void that keeps clear of the border."""
    labels, count = ndimage.label(cell == 0, _THROUGH_CORNERS)
    enclosed = np.arange(count + 1) > 0
    enclosed[labels[[0, -1]]] = enclosed[labels[:, [0, -1]]] = False
    return labels, enclosed
