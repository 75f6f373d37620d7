"""Matching the opposite edges of a window on a lattice, so that periodic homogenization cuts no strut."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import fft

from gust_train.cores import available_cores
from gust_train.errors import InputError
from gust_train.geometry.distance import signed_distance
from gust_train.mechanics.outline import design_outline
from gust_train.mechanics.seams import close_seams
from gust_train.mechanics.warp import fit_warps

_PIXELS_PER_BATCH = 2**18
# A roll must beat the design's own place by this factor, or distortion could pass for one.
_ROLL_ADVANTAGE = 4
# Above rounding in a misfit, and below what one misplaced pixel costs.
_NO_MISFIT = 0.05
# A cell that keeps this share of its design's outline, and only lacks or only gains solid, was not distorted.
_KEPT_OUTLINE = 0.45
# The chi-square below which a periodic warp explains a cell well enough to leave it alone.
_LEAST_EVIDENCE = 15.0
# A design whose border is more solid than this has a strut along it, which hides a mismatch.
_OPEN_BORDER = 0.8


def match_edges(cells: np.ndarray, design: np.ndarray) -> np.ndarray:
    """(n, H, W) cells of one (H, W) design as uint8, each redrawn so that it joins its own copies.

    Only the part of a cell's distortion that differs between opposite edges is undone. A cell comes back as it is
    where its edges visibly join, and where it is the design rolled, grown, shrunk, or damaged without distortion.
    Each result depends on its own cell alone.
    """
    matched, design = (np.ascontiguousarray(np.asarray(pixels) != 0).view(np.uint8) for pixels in (cells, design))
    if design.ndim != 2 or matched.shape[1:] != design.shape:
        raise InputError(
            f"The cells have shape {matched.shape} and their design {design.shape}. "
            "Give a stack shaped (cells, rows, columns) and one design shaped (rows, columns)."
        )
    if not len(matched) or design.all() or not design.any():
        return matched
    field, outline = signed_distance(design), design_outline(design)
    size = max(1, _PIXELS_PER_BATCH // design.size)

    def match_batch(start: int) -> None:
        batch = matched[start : start + size]
        shifts, misfits = _best_rolls(batch, field)
        sound = _only_damaged(batch, field) | _visibly_joined(batch, design)
        (suspect,) = np.nonzero((misfits > _NO_MISFIT) & ~sound)
        windows = batch[suspect]
        warps = fit_warps(windows, outline, shifts[suspect])
        mismatched = warps.evidence > _LEAST_EVIDENCE
        batch[suspect[mismatched]] = close_seams(windows, warps, field)[mismatched]

    with ThreadPoolExecutor(available_cores()) as pool:
        for _ in pool.map(match_batch, range(0, len(matched), size)):
            pass
    return matched


def _visibly_joined(cells: np.ndarray, design: np.ndarray) -> np.ndarray:
    """(n,) whether the outline steps no more across each seam than it does just beside it."""
    joined = np.ones(len(cells), bool)
    for lines, drawn in ((cells, design), (cells.swapaxes(1, 2), design.T)):
        around = lines.take([-2, -1, 0, 1], axis=1, mode="wrap")
        changes = around[:, 1:] != around[:, :-1]
        # A step of one pixel is how any slope looks, so only longer ones count.
        before, seam, after = (changes & np.roll(changes, 1, axis=2)).sum(axis=2).T
        joined &= (seam <= np.minimum(before, after) + 1) & (drawn[[0, -1]].mean() < _OPEN_BORDER)
    return joined


def _best_rolls(cells: np.ndarray, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 2) moves onto the design, zero unless clearly better, and the (n,) misfits there.

    No shape of the same area covers more of a distance field than a level set does, so the shortfall is zero
    for the design however much it has grown or shrunk.
    """
    spectra = fft.rfft2(cells.astype(np.float32)).conj() * fft.rfft2(field - field.mean())
    covered = fft.irfft2(spectra, field.shape).reshape(len(cells), -1)
    most = np.append(0, np.sort(field - field.mean(), axis=None)[::-1].cumsum(dtype=float))
    most = most[cells.sum(axis=(1, 2), dtype=np.int32)]
    rolled, in_place = most - covered.max(axis=1), most - covered[:, 0]
    better = _ROLL_ADVANTAGE * rolled < in_place
    shifts = np.transpose(np.unravel_index(covered.argmax(axis=1) * better, field.shape))
    return shifts, np.where(better, rolled, in_place)


def _only_damaged(cells: np.ndarray, field: np.ndarray) -> np.ndarray:
    """(n,) whether a cell is its design with solid only lost, or only gained, in places."""
    damaged = np.zeros(len(cells), bool)
    for phase, depth in ((1, field), (0, -field)):
        within = ~((cells == phase) & (depth < 0)).any(axis=(1, 2))
        damaged[within] |= (cells[within][:, depth == 0.5] == phase).mean(axis=1) >= _KEPT_OUTLINE
    return damaged
