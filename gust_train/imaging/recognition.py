"""Which design a block's mean cell shows, and which way up, allowing for growth, scatter and a shift."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft

from gust_train.geometry.cellset import CellSet
from gust_train.geometry.distance import resample, signed_distance
from gust_train.imaging.pose import FINE, ORIENTATIONS, oriented

MAX_DESIGNS = 5000

_COARSE = 16
_SHORTLIST = 20
_GROWTHS = np.array([-5, -4, *np.arange(-3, 3.1, 0.5), 4, 5, 6, 7])
_SCATTERS = (0.0, 1.2, 2.2, 3.5)
_SMOOTHING = 1.2
# A cost is an error of the edge in fine pixels. These add to it in quadrature: what no picture can resolve, and a
# little for growth and shift, so that of two designs that differ in nothing else the nearer one wins.
_FLOOR, _PER_GROWTH, _PER_SHIFT = 0.15, 0.12, 0.02
_AGAINST_TURNING, _AGAINST_MIRRORING, _AGAINST_THE_MARK = 1.3, 1.35, 2.0


class Match(NamedTuple):
    design: int
    orientation: int
    """What brings the picture upright."""
    shift: np.ndarray
    """Of the upright picture from the design, in cells."""
    growth: float
    cost: float
    """For ranking: the misfit, with a little added for growth, shift and turning."""
    misfit: float
    """How far the edges are from the design's after growth and shift, in fine pixels."""
    unexplained: float
    """The share of the mean cell's variance that the design leaves."""


class Library:
    """Designs, ready to be compared with pictures. Of those with the same pixels, the first stands for all."""

    def __init__(self, designs: CellSet) -> None:
        self.names = designs.name.tolist()
        self.first_listings = designs.first_listings()
        self.fields = signed_distance(resample(designs.nominal, (FINE, FINE)))
        self._distinct = np.unique(self.first_listings)
        coarse = [[_shrunk(_grown(self.fields[index], by)) for by in (-1.5, 0, 1.5)] for index in self._distinct]
        self._coarse = _standardized(np.array(coarse))

    def matches(self, mean_cell: np.ndarray, up: int, marked: bool, design: int | None, fixed: bool) -> list[Match]:
        """The best match of each likely design, best first.

        Orientations other than `up` must fit clearly better, and more so if it is `marked`; if `fixed`, they are
        not tried. A given `design` is the only one tried.
        """
        pairs = self._shortlist(mean_cell, [up] if fixed else ORIENTATIONS, up, design)
        views = {turn: fft.rfft2(oriented(mean_cell - mean_cell.mean(), turn)) for _, turn in pairs}
        spectra = {index: fft.rfft2(_grown(self.fields[index], _GROWTHS[:, None, None])) for index, _ in pairs}
        best: dict[int, Match] = {}
        for index, turn in pairs:
            match = Match(index, turn, *_compare(views[turn], spectra[index], float(mean_cell.mean())))
            if turn != up:
                against = _AGAINST_MIRRORING if turn >= 4 else _AGAINST_TURNING
                match = match._replace(cost=match.cost * (_AGAINST_THE_MARK if marked else against))
            if index not in best or match.cost < best[index].cost:
                best[index] = match
        return sorted(best.values(), key=lambda match: match.cost)

    def _shortlist(self, cell: np.ndarray, turns: Sequence[int], up: int, design: int | None) -> list[tuple[int, int]]:
        if design is not None:
            return [(design, turn) for turn in turns]
        # Shifts of half a coarse pixel are tried too, since thin struts decorrelate within one.
        half = FINE // _COARSE // 2
        scores = np.full((len(self._distinct), len(turns)), -np.inf)
        for column, turn in enumerate(turns):
            for nudge in ((0, 0), (half, half)):
                view = _standardized(_shrunk(np.roll(oriented(cell, turn), nudge, (0, 1))))
                likeness = fft.irfft2(view * self._coarse.conj()).max(axis=(1, 2, 3))
                scores[:, column] = np.maximum(scores[:, column], likeness)
        # Each design's best two orientations, and upright: a symmetric design must not fill the list alone.
        pairs: list[tuple[int, int]] = []
        for row in np.argsort(-scores.max(axis=1))[:_SHORTLIST]:
            if pairs and 1 - scores[row].max() > 2.5 * (1 - scores.max()) + 0.05:
                break
            near = scores[row] >= scores[row].max() - 0.03
            pairs += [(int(self._distinct[row]), turn) for at, turn in enumerate(turns) if near[at] or turn == up]
        return pairs


def _grown(field: np.ndarray, by: float | np.ndarray) -> np.ndarray:
    return np.clip(field + by + 0.5, 0, 1).astype(np.float32)


def _shrunk(cell: np.ndarray) -> np.ndarray:
    return cv2.resize(cell, (_COARSE, _COARSE), interpolation=cv2.INTER_AREA)


def _standardized(cells: np.ndarray) -> np.ndarray:
    centred = cells - cells.mean(axis=(-2, -1), keepdims=True)
    return fft.rfft2(centred / (np.linalg.norm(centred, axis=(-2, -1), keepdims=True) + 1e-6))


_DOWN, _ACROSS = 2 * np.pi * fft.fftfreq(FINE)[:, None], 2 * np.pi * fft.rfftfreq(FINE)[None]
_SQUARED = _DOWN**2 + _ACROSS**2
# Parseval's sum over half of a spectrum, after smoothing.
_WEIGHTS = (np.where((_ACROSS > 0) & (np.pi > _ACROSS), 2, 1) * np.exp(-_SQUARED * _SMOOTHING**2)).astype(np.float32)
_BLURS = np.array([np.exp(-_SQUARED * scatter**2 / 2) for scatter in _SCATTERS], np.float32).reshape(len(_SCATTERS), -1)
_OFFSETS = fft.fftfreq(FINE, 1 / FINE)


def _compare(view: np.ndarray, grown: np.ndarray, mean: float) -> tuple[np.ndarray, float, float, float, float]:
    """The last five fields of a `Match`, from the spectra of a centred picture and of a design's growths."""
    power = _WEIGHTS * np.abs(view) ** 2
    variance, steepness = power.sum() + 1e-6, (power * _SQUARED).sum() + 1e-6
    # The design at the picture's own volume fraction serves to find the shift.
    alike = grown[np.abs(grown[:, 0, 0].real / FINE**2 - mean).argmin()]
    shift = _peak(fft.irfft2(view * alike.conj() * _WEIGHTS[:, :1] * _WEIGHTS[:1, :] / np.where(_ACROSS > 0, 2, 1)))
    moved = view * np.exp(1j * (_ACROSS * shift[0] + _DOWN * shift[1])).astype(np.complex64)
    moved[0, 0] = mean * FINE**2
    shared = (_WEIGHTS * (moved * grown.conj()).real).reshape(len(grown), -1).astype(float) @ _BLURS.T
    own = (_WEIGHTS * np.abs(grown) ** 2).reshape(len(grown), -1).astype(float) @ (_BLURS**2).T
    misfits = np.maximum((variance + (mean * FINE**2) ** 2 + own - 2 * shared).min(axis=1), 0)
    squares = misfits / steepness + (_PER_GROWTH * _GROWTHS) ** 2
    best = int(squares.argmin())
    cost = np.sqrt(squares[best] + _FLOOR**2 + _PER_SHIFT**2 * (shift @ shift))
    misfit = np.sqrt(misfits[best] / steepness)
    return shift / FINE, float(_GROWTHS[best]), float(cost), float(misfit), float(misfits[best] / variance)


def _peak(likeness: np.ndarray) -> np.ndarray:
    """`(x, y)` between pixels. Of equal peaks, the one nearest to no shift."""
    nearness = 1 - 0.1 * np.hypot(_OFFSETS[:, None], _OFFSETS) / FINE
    row, column = np.unravel_index((likeness * nearness).argmax(), likeness.shape)
    shift = []
    for line, at in ((likeness[row], column), (likeness[:, column], row)):
        before, here, after = line[at - 1], line[at], line[(at + 1) % FINE]
        shift.append(_OFFSETS[at] + np.clip((after - before) / max(2 * (2 * here - before - after), 1e-9), -1, 1))
    return np.array(shift)
