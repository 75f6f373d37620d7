"""The outline of a block, from a field over one cell that is positive in solid."""

import contourpy
import numpy as np
import shapely

from gust_train.geometry.block import Block
from gust_train.printing.smoothing import smooth_rings

Outline = list[np.ndarray]
"""Rings `(points, 2)` in the block's millimetres, with solid on their left. None touch, and the rim is the last."""

_TOLERANCE_PIXELS = 0.01
# A field's edge keeps this far from pixel centres, where two rings could otherwise meet.
_MARGIN_PIXELS = 0.04


def block_outline(field: np.ndarray, block: Block) -> Outline:
    """The edge of the solid where `field`, `(side, side)` with row 0 at the top, repeats inside the frame.

    A field of one magnitude, such as `design - 0.5`, says only which pixels are solid, and its staircase is
    smoothed. Any other is followed between its pixels. Solid pixels that meet only at a corner stay apart.
    """
    lattice = np.tile(field[::-1], (block.grid, block.grid))
    rings = _zero_level(lattice)
    if rings and np.ptp(np.abs(field)) == 0:
        rings = smooth_rings(rings, len(lattice))
    pixel_mm = block.cell_mm / len(field)
    placed = [block.frame_mm + (ring + 0.5) * pixel_mm for ring in _simplified(rings)]
    # Rounded as STL will round them, so that the triangles are found for the points that are written.
    return [ring.astype(np.float32).astype(float) for ring in (*placed, block.rim())]


def signed_area(ring: np.ndarray) -> float:
    """Positive around solid, and negative around a hole."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def _zero_level(lattice: np.ndarray) -> list[np.ndarray]:
    # Mirroring the magnitude into the frame puts the frame's edge exactly half a pixel out.
    framed = np.pad(np.abs(lattice).astype(float), 1, "edge")
    np.maximum(framed, 1e-6 * framed.max() or 1, out=framed)
    framed[1:-1, 1:-1][lattice <= 0] *= -1
    lines = contourpy.contour_generator(z=framed, name="serial", line_type="Separate").lines(0)
    return [_off_centres(np.asarray(line)[:-1] - 1) for line in lines]


def _off_centres(ring: np.ndarray) -> np.ndarray:
    """Each point lies between two pixel centres, along one axis. Keep it clear of both."""
    whole = np.round(ring)
    offset = ring - whole
    along = np.abs(offset) == np.abs(offset).max(axis=1, keepdims=True)
    return whole + along * np.sign(offset) * np.maximum(np.abs(offset), _MARGIN_PIXELS)


def _simplified(rings: list[np.ndarray]) -> list[np.ndarray]:
    """Without the points that add nothing. The tolerance is far less than the room between rings."""
    if not rings:
        return []
    owners = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
    closed = shapely.linearrings(np.concatenate(rings), indices=owners)
    fewer = shapely.simplify(closed, _TOLERANCE_PIXELS, preserve_topology=False)
    points = shapely.get_coordinates(fewer)
    return [ring[:-1] for ring in np.split(points, np.cumsum(shapely.get_num_coordinates(fewer))[:-1])]
