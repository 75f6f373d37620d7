"""Telling a block that was photographed twice from two copies of a design.

Copies share all that is systematic, so being alike proves nothing. Only one block has the same scatter from cell to
cell. Where there is too little scatter to see, blocks count as different.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from gust_train.imaging.pose import FINE, ORIENTATIONS, oriented
from gust_train.imaging.sighting import Reading

_SIDE = 32
_LEAST_CORRELATION = 0.8
# Fine pixels between the edges in two photos of one block.
_MOST_APART = 0.3
# Fine pixels. Cells that have been cut to 0 and 1 carry the noise of rounding too.
_LEAST_SCATTER, _LEAST_CUT_SCATTER = 0.08, 0.15


class Repeatability(NamedTuple):
    """How two photos of one block differ, over the cells that both show truly."""

    overlap: float
    edge_pixels: float
    """The mean distance between their edges, in pixels of the output."""
    volume_fraction: float
    """The root mean square difference."""


def small_shares(shares: np.ndarray) -> np.ndarray:
    """Cells `(..., side, side)` of 0 to 1 as uint8 means over `_SIDE` squares a side."""
    side = shares.shape[-1]
    bounds = np.arange(_SIDE + 1) * side / _SIDE
    weights = np.diff(np.clip(bounds[:, None] - np.arange(side), 0, 1), axis=0).astype(np.float32) * (_SIDE / side)
    return np.round(255 * weights @ shares.clip(0, 1).astype(np.float32) @ weights.T).astype(np.uint8)


def same_block(one: Reading, other: Reading) -> Repeatability | None:
    grid = len(one.cells)
    for orientation in _likely(one.shares.mean(axis=(0, 1)), other.shares.mean(axis=(0, 1))):
        both = one.clear & oriented(other.clear, orientation)
        # Walls and blur are no part of the scatter, but a poor photo of a block is still that block.
        compared = both if both.sum() >= 4 else np.ones_like(both)
        shares = _block_oriented(other.shares, orientation)
        if _same_scatter(one.shares[compared], shares[compared], np.argwhere(compared), grid, _LEAST_SCATTER):
            return _repeatability(one.cells[compared], _block_oriented(other.cells, orientation)[compared])
    return None


def same_as_stored(stored: np.ndarray, reading: Reading) -> Repeatability | None:
    """`stored` are some of a block's cells `(cells, side, side)`, row by row, as a cell set keeps them."""
    grid = len(reading.cells)
    if not 3 <= len(stored) <= grid**2:
        return None
    old, new = small_shares(stored), small_shares(reading.cells)
    for orientation in _likely(old.mean(axis=0), new.mean(axis=(0, 1))):
        shares = _block_oriented(new, orientation).reshape(grid**2, _SIDE, _SIDE)
        places = np.array([np.square(shares - cell.astype(np.float32)).sum(axis=(1, 2)).argmin() for cell in old])
        at = np.column_stack(np.divmod(places, grid))
        if (np.diff(places) > 0).all() and _same_scatter(old, shares[places], at, grid, _LEAST_CUT_SCATTER):
            return _repeatability(stored, _block_oriented(reading.cells, orientation)[at[:, 0], at[:, 1]])
    return None


def _likely(one: np.ndarray, other: np.ndarray) -> list[int]:
    """The orientations in which one mean cell is about as like the other as in any."""
    apart = np.array([np.mean((one - oriented(other, orientation)) ** 2) for orientation in ORIENTATIONS])
    return np.flatnonzero(apart <= 3 * apart.min() + 1).tolist()


def _block_oriented(cells: np.ndarray, orientation: int) -> np.ndarray:
    return oriented(oriented(cells, orientation), orientation, (0, 1))


def _same_scatter(one: np.ndarray, other: np.ndarray, places: np.ndarray, grid: int, least: float) -> bool:
    pair = ndimage.gaussian_filter(np.array([one, other], np.float32), (0, 0, 0.6, 0.6), mode="nearest")
    mean = pair.mean(axis=(0, 1))
    steepness = len(places) * sum(np.square(slope).sum() for slope in np.gradient(mean, FINE / _SIDE)) + 1e-6
    # Where the frame touches them, the outer cells of every block differ from the rest in the same way.
    along = places[..., None] * _SIDE + np.arange(_SIDE)
    free = (along >= 3) & (along < grid * _SIDE - 3)
    mask = free[:, 0, :, None] & free[:, 1, None, :]
    means = (pair * mask).sum(axis=1, keepdims=True) / np.maximum(mask.sum(axis=0), 1)
    scatter = ((pair - means) * mask).reshape(2, len(places), -1)
    # So does whatever changes smoothly across the block: it comes of the camera, or of the printer's bed.
    y, x = (places - (grid - 1) / 2).T
    trends = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])[
        :, : 6 if len(x) >= 16 else 3 if len(x) >= 7 else 1
    ]
    scatter -= (trends @ np.linalg.pinv(trends)).astype(np.float32) @ scatter
    sizes = np.sqrt(np.square(scatter).sum(axis=(1, 2)) / steepness)
    correlation = np.vdot(*scatter) / steepness / (sizes.prod() + 1e-12)
    apart = np.sqrt(np.square(pair[0] - pair[1]).sum() / steepness)
    return bool(sizes.min() > least and correlation > _LEAST_CORRELATION and apart < max(sizes.max() / 4, _MOST_APART))


def _repeatability(one: np.ndarray, other: np.ndarray) -> Repeatability:
    # Steps between pixels overstate the length of an edge by 4 / π on average.
    edge = np.pi / 4 * sum(np.count_nonzero(np.diff(one, axis=axis)) for axis in (1, 2))
    volumes = one.mean(axis=(1, 2)) - other.mean(axis=(1, 2))
    return Repeatability(
        float((one & other).sum() / max((one | other).sum(), 1)),
        float((one != other).sum() / max(edge, 1)),
        float(np.sqrt(np.mean(volumes**2))),
    )
