"""Specks: small loose pieces of solid or void that a cell has and its sketch has not."""

from dataclasses import dataclass

import numpy as np
import scipy

LARGEST = (1, 3, 8, 20)
"""The pixels of the largest speck in each class of size."""
KINDS = 2 * len(LARGEST)
"""The classes of solid specks, then those of void ones."""
_WITHIN_A_CELL = np.pad([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], ((1, 1), (0, 0), (0, 0)))


@dataclass(frozen=True)
class Specks:
    """For each pixel of a speck: its place in the flattened stack, and its speck's first place and kind."""

    places: np.ndarray
    firsts: np.ndarray
    kinds: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, sketches: np.ndarray) -> "Specks":
        """Two boolean stacks `(cells, H, W)`."""
        found = []
        for phase, (made, drawn) in enumerate(((cells, sketches), (~cells, ~sketches))):
            (labels, sizes), (drawn_labels, drawn_sizes) = _pieces(made), _pieces(drawn)
            places = np.flatnonzero(sizes[labels] <= LARGEST[-1])
            # A piece that lies on a small piece of the sketch is meant to be there.
            meant = labels[places[drawn_sizes[drawn_labels[places]] <= 2 * LARGEST[-1]]]
            places = places[~np.isin(labels[places], meant)]
            _, first, speck = np.unique(labels[places], return_index=True, return_inverse=True)
            kinds = phase * len(LARGEST) + np.searchsorted(LARGEST, sizes[labels[places]])
            found.append((places, places[first][speck], kinds))
        return cls(*map(np.concatenate, zip(*found, strict=True)))

    def counts(self) -> np.ndarray:
        return np.bincount(self.kinds[self.places == self.firsts], minlength=KINDS)

    def thinned(self, cells: np.ndarray, kept_shares: np.ndarray, lots: np.ndarray) -> np.ndarray:
        """The cells without some of their specks. `lots` `(cells, any)` are uniform draws that choose among them."""
        cell, pixel = np.divmod(self.firsts, cells[0].size)
        dropped = self.places[lots[cell, pixel % lots.shape[1]] >= kept_shares[self.kinds]]
        thinned = cells.copy()
        thinned.flat[dropped] ^= True
        return thinned


def _pieces(phase: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat labels, and each label's pixels. Label 0, the other phase, counts as large."""
    labels = scipy.ndimage.label(phase, _WITHIN_A_CELL)[0].ravel()
    sizes = np.bincount(labels)
    sizes[0] = np.iinfo(sizes.dtype).max
    return labels, sizes
