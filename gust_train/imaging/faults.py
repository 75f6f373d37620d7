"""Cells that the camera cannot see truly. Only the picture's quality is judged, never the print's."""

import cv2
import numpy as np

from gust_train.imaging.edges import Edges, cell_numbers, sectors
from gust_train.imaging.levels import disc
from gust_train.imaging.patch import Patch
from gust_train.imaging.period import folded
from gust_train.imaging.pose import FINE, Pose, pixel_centres

CLIPPED = 0.985

_LEAST_PIXELS, _LEAST_IN_A_HOLE = 8, 3
_MARGIN = 8


def blur_of_cells(edges: Edges, pose: Pose, grid: int) -> np.ndarray:
    """`(grid, grid)`, in cells, along the worst direction, as a shaken camera blurs only one."""
    points, normals = edges.on(pose)
    inside = np.abs(points).max(axis=1) < grid / 2
    groups, blur = (4 * cell_numbers(points, grid) + sectors(normals) % 4)[inside], edges.blur[inside]
    counts = np.bincount(groups, minlength=4 * grid**2)
    ordered = np.append(blur[np.lexsort((blur, groups))], 0)
    # The lower third: features that are finer than the blur look less steep than they are.
    typical = ordered[np.cumsum(counts) - counts + counts // 3].reshape(grid, grid, 4)
    counts = counts.reshape(grid, grid, 4)
    enough = counts > np.maximum(0.12 * counts.sum(axis=2, keepdims=True), 5)
    return np.where(enough, typical, 0).max(axis=2) / pose.cell_pixels()


def odd_shades(patch: Patch, pose: Pose, field: np.ndarray, grid: int, blur: float) -> tuple[np.ndarray, np.ndarray]:
    """`(grid, grid)` masks of glare, and of grey holes. `field` is the design's as printed; `blur` is in cells.

    A filled hole looks like solid and a missing strut like ground. Only a patch that looks like neither is a fault.
    """
    points = pose.to_photo(pixel_centres(grid / 2 + _MARGIN / FINE, grid * FINE + 2 * _MARGIN))
    shade, brightest = (cv2.blur(patch.sample(layer, points), (2, 2)) for layer in (patch.shade, patch.brightest))
    depth = np.pad(np.tile(field, (grid, grid)), _MARGIN)
    # Wider than the grey that blur alone leaves along an edge or in a narrow gap.
    brush = disc(4 * np.hypot(blur * FINE, 0.5) + 2.5)

    def broad(mask: np.ndarray) -> np.ndarray:
        return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, brush, borderValue=0) > 0

    def count(mask: np.ndarray) -> np.ndarray:
        return folded(mask[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], grid).sum(axis=(2, 3))

    def cells(mask: np.ndarray) -> np.ndarray:
        return count(mask) >= _LEAST_PIXELS

    def mottle(phase: np.ndarray, level: int) -> float:
        core = cv2.erode(phase.view(np.uint8), brush) > 0
        return 1.5 * float(np.median(np.abs(shade[core] - level))) if core.any() else 0.0

    clipped = brightest > CLIPPED
    highlights = broad(clipped) & (clipped.mean() < 0.05)
    if patch.mottled:
        return cells(highlights & (depth < -1.5)), np.zeros((grid, grid), bool)
    of_solid, of_ground = mottle(shade > 0.5, 1), mottle(shade < 0.5, 0)
    grey = broad((shade > max(0.15, 3 * of_ground)) & (shade < 1 - max(0.07 if patch.dark else 0.15, 3 * of_solid)))
    # Slivers and pinholes that are finer than the blur are grey too, but not evenly.
    ripple = cv2.dilate(np.abs(shade - cv2.GaussianBlur(shade, (0, 0), 1)), np.ones((3, 3), np.uint8))
    grey &= ripple < 0.03 + 1.5 * min(max(of_solid, of_ground), 0.05)
    if patch.dark:
        bright = broad(shade < -max(0.15, 4 * of_ground)) | highlights
        glare = cells(bright & (depth > -3)) | (
            count(grey & (depth > 1)) >= _LEAST_PIXELS + count(grey & (depth < 0)) / 4
        )
    else:
        # On a light solid, glare does harm only where it spills over an edge.
        bright = broad(shade > 1 + max(0.15, 4 * of_solid))
        glare = cells(bright & (depth < -1.5))
    holes = count(grey & (depth < -1)) >= _LEAST_IN_A_HOLE
    glare |= holes & cells(bright | highlights)
    return glare, holes & ~glare
