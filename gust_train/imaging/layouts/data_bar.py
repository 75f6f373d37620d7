"""The strip of text that a microscope draws across the bottom or top of its picture."""

import numpy as np

_MOST_HEIGHT = 0.25
# In parts of white: JPEG leaves a drawn ground this even, and a detector's noise does not.
_TOLERANCE = 1.5 / 255


def picture_rows(grey: np.ndarray) -> slice:
    """The rows that show the sample. `grey` runs from 0 to 1."""
    return slice(_bar_height(grey), len(grey) - _bar_height(grey[::-1]))


def _bar_height(grey: np.ndarray) -> int:
    """Of a bar at the top: mostly one tone, with a blank row where it meets the picture."""
    strip = grey[: int(_MOST_HEIGHT * len(grey))]
    tones, counts = np.unique(strip[: max(len(strip) // 8, 1)], return_counts=True)
    ground = (np.abs(strip - tones[counts.argmax()]) <= _TOLERANCE).mean(1)
    # A rule between bar and picture goes with the bar, as does the ringing of JPEG.
    rule = max(len(grey) // 200, 4)
    for height in reversed(np.flatnonzero(ground[: -2 * rule] > 0.9) + 1):
        if ground[:height].mean() > 0.6 and ground[height + rule : height + 2 * rule].mean() < 0.8:
            return int(height) + rule
    return 0
