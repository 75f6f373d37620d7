"""Whether a set's cells can have been made from its designs."""

import numpy as np
from numpy.typing import NDArray

from gust_train.errors import InputError
from gust_train.geometry.cellset import Cells, CellSet

# A sample is enough: these faults affect a set throughout.
_JUDGED_DESIGNS, _JUDGED_CELLS = 128, 16
_LIKENESS, _LEAD = 0.6, 0.2
# Unrelated designs nest to about 0.07 in the median, and the most distorted simulated cells to 0.5.
_CHANCE_NESTING, _LEAST_JUDGED_CELLS, _FEW_DESIGNS = 0.2, 4, 5


def check_resemblance(cellset: CellSet) -> None:
    """Raise ``InputError`` where cells are blank, unrelated to their designs, or plainly those of a rival.

    The rivals of a design are its negative, its flips and turns, and the other designs. Distortion alone never
    wins: most of a design's cells must be much more like a rival than like their own design, even allowing for a
    shift and any amount of growth.
    """
    with_cells = np.unique(cellset.design)
    judged = with_cells[_spread(len(with_cells), _JUDGED_DESIGNS)]
    rivals = np.union1d(judged, _spread(len(cellset.nominal), 4 * _JUDGED_DESIGNS))
    patterns = _standardized(cellset.nominal[rivals])
    faults, nestings, counted, blank = [], [], 0, True
    for index in judged:
        design, cells = cellset.nominal[index], cellset.cells_of(index)
        cells = cells[_spread(len(cells), _JUDGED_CELLS)]
        rows, nesting = _standardized(cells), _nesting(cells, design)
        likeness = np.hstack([rows @ patterns.T, rows @ _standardized(_turned(design)).T])
        likeness[:, np.searchsorted(rivals, index)] *= -1
        best = likeness.max(axis=1)
        strays = (best > _LIKENESS) & (best > nesting + _LEAD)
        if 2 * strays.sum() > len(cells):
            column = np.bincount(likeness[strays].argmax(axis=1)).argmax()
            faults.append((int(strays.sum()), index, int(rivals[column]) if column < len(rivals) else -1))
        if np.ptp(design):
            nestings.append(np.median(nesting))
            counted, blank = counted + len(cells), blank and not np.ptp(cells)
    # One or two odd cells can be chance, unless half of the designs have them.
    if faults and (max(faults)[0] >= _LEAST_JUDGED_CELLS or 2 * len(faults) >= len(judged)):
        _, index, rival = max(faults, key=lambda fault: fault[0])
        raise _rival_error(cellset, index, rival)
    if counted < _LEAST_JUDGED_CELLS:
        return
    if blank:
        raise InputError("The cells are all void or all solid. Check how they were thresholded or exported.")
    if np.median(nestings) < _CHANCE_NESTING / (2 if len(nestings) < _FEW_DESIGNS else 1):
        raise InputError(
            "The cells do not resemble their designs more than chance would. Check that these are the designs that "
            "were printed, and that each cell is cut out where its design begins."
        )


def _rival_error(cellset: CellSet, index: int, rival: int) -> InputError:
    """A `rival` of -1 is the design itself, flipped or turned."""
    start = f"The cells of design {index} ('{cellset.name[index]}') do not resemble it"
    if rival == index:
        return InputError(f"{start}: they look inverted. Make solid 1, or light, in both cells and designs.")
    if rival < 0:
        return InputError(f"{start}: they look flipped, turned or transposed. Store both with row 0 at the top.")
    return InputError(
        f"{start}, but design {rival} ('{cellset.name[rival]}'). Check which cells go with which design: "
        "'design' is each cell's index into 'nominal', counted from 0."
    )


def _turned(design: Cells) -> Cells:
    """Its other flips and turns of the same shape."""
    views = [np.rot90(each, turns) for each in (design, design.T) for turns in range(4)]
    return np.array([view for view in views[1:] if view.shape == design.shape])


def _spread(count: int, most: int) -> NDArray[np.int64]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _standardized(cells: Cells) -> np.ndarray:
    """Rows whose dot products are the correlations of the cells."""
    rows = cells.reshape(len(cells), -1).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


def _nesting(cells: Cells, design: Cells) -> np.ndarray:
    """Per cell, at the best small shift: 1 if it contains the design or lies within it, 0 by chance."""
    overlaps = np.fft.irfft2(np.fft.rfft2(cells) * np.fft.rfft2(design).conj(), design.shape) / design.size
    rows, columns = (np.arange(-(side // 20), side // 20 + 1) for side in design.shape)
    overlap = overlaps[:, rows[:, None], columns].max(axis=(1, 2))
    solid = cells.mean(axis=(1, 2))
    by_chance, at_most = solid * design.mean(), np.minimum(solid, design.mean())
    return np.divide(overlap - by_chance, at_most - by_chance, out=np.ones(len(cells)), where=at_most > by_chance)
