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
    depth, widths = signed_distance(phase), np.full(phase.shape, below)
    height, width = phase.shape
    # The middle of an even width lies between two pixels, half a pixel up the slope from each.
    slope = np.hypot(*((np.roll(depth, 1, axis) - np.roll(depth, -1, axis)) / 2 for axis in (0, 1)))
    depth = depth + np.minimum(slope, 0.5)
    for diameter in range(below, 1, -1):
        centres = depth >= diameter / 2
        reached = np.pad(signed_distance(centres) > -diameter / 2, ((0, height), (0, width)), "wrap")
        missed = np.tile(phase > 0, (2, 2)) & ~reached
        pieces, _ = ndimage.label(missed, np.ones((3, 3)))
        counts = np.bincount(pieces.ravel()) >= _LEAST_AREA * diameter**2
        alone = np.ones_like(counts)
        alone[pieces[ndimage.binary_dilation(reached & np.tile(phase > 0, (2, 2)), np.ones((3, 3)))]] = False
        found = ((counts | alone)[pieces] & missed)[height // 2 :, width // 2 :][:height, :width]
        widths[np.roll(found, (height // 2, width // 2), (0, 1))] = diameter - 1
    return widths
