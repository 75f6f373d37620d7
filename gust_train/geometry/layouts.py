"""Free layouts on a grid that is an odd `factor` coarser, so that each coarse pixel has a fine one at its centre."""

from collections.abc import Sequence

import numpy as np

from gust_train.geometry.distance import signed_distance

DEEPEST = 24
"""In coarse pixels. No model tells greater distances from an edge apart."""


def edge_error(drawn: np.ndarray, made: np.ndarray, counted: np.ndarray | None = None) -> float:
    """The area that came out otherwise than drawn, over the length of the drawn edge."""
    wrong, down, across = drawn != made, np.diff(drawn, axis=-2), np.diff(drawn, axis=-1)
    if counted is not None:
        wrong, down, across = wrong & counted, down * counted[1:], across * counted[:, 1:]
    # Along rows and columns, an edge is on average 4 / pi times its true length.
    return float(np.count_nonzero(wrong) / max((np.count_nonzero(down) + np.count_nonzero(across)) * np.pi / 4, 1))


def centres(pixels: np.ndarray, factor: int) -> np.ndarray:
    """The centre of each coarse pixel of `(..., H, W)`."""
    return pixels[..., factor // 2 :: factor, factor // 2 :: factor]


def coarse_field(layout: np.ndarray, factor: int, ends: Sequence[bool], rows: range, columns: range) -> np.ndarray:
    """The layout's distance field in coarse pixels, at their centres, so it keeps each edge's place within them.

    The ranges may reach beyond the layout. There it is void on the sides that it `ends` at (top, bottom, left,
    right), and on the others its border goes on.
    """
    down, across = (
        np.arange(factor * (each.start - DEEPEST), factor * (each.stop + DEEPEST)) for each in (rows, columns)
    )
    height, width = layout.shape
    pixels = layout[down.clip(0, height - 1)].take(across, axis=1, mode="clip")
    pixels[((down < 0) & ends[0]) | ((down >= height) & ends[1])] = 0
    pixels[:, ((across < 0) & ends[2]) | ((across >= width) & ends[3])] = 0
    field = centres(signed_distance(pixels, periodic=False), factor) / factor
    return field[DEEPEST:-DEEPEST, DEEPEST:-DEEPEST].clip(-DEEPEST, DEEPEST)
