"""Resampling a block's cells from its patch."""

import cv2
import numpy as np

from gust_train.imaging.patch import Patch
from gust_train.imaging.period import folded
from gust_train.imaging.pose import FINE, Pose, pixel_centres
from gust_train.imaging.walls import Walls

# In pixels of the output.
_AGAINST_NOISE = 0.3
# Smoothing by this many pixels for each unit of noise leaves no specks.
_PIXELS_PER_NOISE = 10


def mean_cell(patch: Patch, pose: Pose, grid: int) -> np.ndarray:
    """Of the cells that are like most others, so that a few ruined ones do not hide the design."""
    lattice = patch.sample(patch.share, pose.to_photo(pixel_centres(grid / 2, grid * FINE)))
    cells = folded(lattice.clip(0, 1), grid).reshape(-1, FINE, FINE)
    sparse = cells[:, ::2, ::2]
    apart = np.abs(sparse - np.median(sparse, axis=0)).mean(axis=(1, 2))
    return cells[apart <= 2 * np.median(apart) + 0.01].mean(axis=0)


def cut_cells(patch: Patch, pose: Pose, grid: int, resolution: int, blur: float, walls: Walls | None) -> np.ndarray:
    """`(grid, grid, resolution, resolution)`: the share of solid at each pixel's centre. `blur` is in cells.

    `walls` are those of a silhouette, and are taken off.
    """
    cell = pose.cell_pixels() / patch.factor
    noise = _noise(patch.share)
    smoothing = max(_AGAINST_NOISE * cell / resolution, 0.3, min(_PIXELS_PER_NOISE * noise, cell / resolution))
    smooth = cv2.GaussianBlur(patch.share.clip(-0.3 - 2 * noise, 1.3 + 2 * noise), (0, 0), smoothing)
    # Blur rounds corners and thins fine struts. Taking off as much again undoes that to first order, and leaves a
    # straight edge at half intensity.
    sharp: np.ndarray = 2 * smooth - cv2.GaussianBlur(
        smooth, (0, 0), float(np.hypot(smoothing, min(blur, 2 / FINE) * cell))
    )
    if patch.mottled:
        sharp = smooth
    centres = pixel_centres(grid / 2, grid * resolution)
    places = (
        [centres] if walls is None else [centres + side * walls.at(centres).astype(np.float32) for side in (-0.5, 0.5)]
    )
    return folded(np.minimum.reduce([patch.sample(sharp, pose.to_photo(at), cv2.INTER_CUBIC) for at in places]), grid)


def _noise(share: np.ndarray) -> float:
    """The deviation of a pixel in the noisier phase. Pixels two apart are compared, as cameras smooth neighbours."""
    one, other = share[::3, :-2:3], share[::3, 2::3]
    steps = (np.abs(one - other)[phase] for phase in ((one > 0.7) & (other > 0.7), (one < 0.3) & (other < 0.3)))
    return max((float(np.median(each)) for each in steps if each.size), default=0.0)
