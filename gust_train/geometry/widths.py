"""How thin a design's struts are, and how narrow its gaps."""

import numpy as np
from scipy import ndimage

from gust_train.geometry.distance import signed_distance

# What a disc cannot reach counts from this many squared diameters. A sharp corner, of 30 degrees, leaves less.
_LEAST_AREA = 0.65


def widest_measured(shape: tuple[int, ...]) -> int:
    return min(shape) // 4


def feature_widths(phase: np.ndarray, below: int) -> np.ndarray:
    """`(H, W)`: the width in pixels of the periodic phase's features that are under `below` wide, elsewhere `below`.

    A feature is as wide as the largest disc that passes through it. Pass the void as the phase to measure gaps.
    """
    depth, widths = _depth(phase), np.full(phase.shape, below)
    for diameter in range(below, 1, -1):
        widths[_too_thin(phase, depth, diameter)] = diameter - 1
    return widths


def least_width(phase: np.ndarray, below: int) -> int:
    """The width of the thinnest feature, or `below` if none is thinner. Quicker than `feature_widths` on large cells.

    Discs grow by a quarter at most: one that is much wider than a short strut does not notice it.
    """
    depth, passed = _depth(phase), 1
    while passed < below:
        diameter = min(passed + max(1, passed // 4), below)
        if _too_thin(phase, depth, diameter).any():
            skipped = range(passed + 1, diameter)
            return next((each for each in skipped if _too_thin(phase, depth, each).any()), diameter) - 1
        passed = diameter
    return below


def _depth(phase: np.ndarray) -> np.ndarray:
    depth = signed_distance(phase)
    # The middle of an even width lies between two pixels, half a pixel up the slope from each.
    slope = np.hypot(*((np.roll(depth, 1, axis) - np.roll(depth, -1, axis)) / 2 for axis in (0, 1)))
    return depth + np.minimum(slope, 0.5)


def _too_thin(phase: np.ndarray, depth: np.ndarray, diameter: int) -> np.ndarray:
    """`(H, W)`, true on features that a disc of this diameter cannot pass through."""
    height, width = phase.shape
    centres = depth >= diameter / 2
    reached = np.pad(signed_distance(centres) > -diameter / 2, ((0, height), (0, width)), "wrap")
    missed = np.tile(phase > 0, (2, 2)) & ~reached
    pieces, _ = ndimage.label(missed, np.ones((3, 3)))
    counts = np.bincount(pieces.ravel()) >= _LEAST_AREA * diameter**2
    alone = np.ones_like(counts)
    alone[pieces[ndimage.binary_dilation(reached & np.tile(phase > 0, (2, 2)), np.ones((3, 3)))]] = False
    found = ((counts | alone)[pieces] & missed)[height // 2 :, width // 2 :][:height, :width]
    return np.roll(found, (height // 2, width // 2), (0, 1))
