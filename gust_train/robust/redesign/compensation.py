"""Redrawing a design so that what the printer makes of it matches the original, in shape and mean stiffness."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from gust_train.evaluation.score import COMPONENTS
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.topology import connectivity
from gust_train.geometry.widths import feature_widths
from gust_train.mechanics.properties import ENTRIES
from gust_train.mechanics.sensitivity import sensitivities
from gust_train.models.model import Model
from gust_train.robust.redesign.fields import blurred, edge_lengths, finer, local_ratio, occupancy, smooth_field
from gust_train.robust.redesign.probing import Probe, edge_rates
from gust_train.robust.redesign.rounding import rounded
from gust_train.robust.uncertainty import Question, Uncertainty, uncertainties

_OFFSETS = np.array([(-3, -1), (-1, 3), (1, -3), (3, 1)]) / 8
# The samples of each round at each offset.
_OUTLINE_ROUNDS = (4, 4, 8, 24, 32)
# The first rounds go by shape alone, as the rates of stiffness are too rough for large misses.
_SHAPE_ROUNDS = 3
_PIXEL_ROUNDS, _PIXEL_SAMPLES, _LUCK_SAMPLES = 6, 48, 256
# A miss of this share of a stiffness weighs as much as moving every edge by `_MOVE` pixels.
_MISS, _MOVE = 0.01, 0.15
# Thin struts gain more from a new layer than their outermost pixels show, so full steps would overshoot.
_DAMPING = 0.7
# In pixels: any edge in all, and for the sake of stiffness in one round. More of that would cut notches into joints.
_MOST_SHIFT, _MOST_MENDING = 4, 0.3
_SHAPE_BLUR, _SHIFT_BLUR = 1.2, 0.8
# Outlines may be this many pixels finer than any print, or the thinnest struts could not be corrected at all.
_FINER = 1


@dataclass(frozen=True)
class Compensation:
    """The predictions for a design and its redrawing. Where that gains nothing, the two are one."""

    original: Uncertainty
    redrawn: Uncertainty
    outline: np.ndarray
    """`(H, W)`, positive in solid. Its zero level is the edge, which `redrawn.design` rounds to pixels."""

    def errors(self) -> tuple[float, float]:
        """Before and after: the relative error of mean stiffness."""
        before, after = (stiffness_error(each.samples, self.original.nominal) for each in (self.original, self.redrawn))
        return before, after

    def misplaced(self) -> tuple[float, float]:
        """Before and after: the share of a cell's pixels that differ from the original design."""
        before, after = (
            np.abs(each.solid_share - self.original.design).mean() for each in (self.original, self.redrawn)
        )
        return float(before), float(after)


def compensate(model: Model, design: CellSet, question: Question) -> Compensation:
    """Of a set of one design."""
    (original,) = uncertainties(model, design, question)
    redrawing = Redrawing(Probe(model, question), original.design, original.nominal)
    outline, rates = redrawing.outline()
    (redrawn,) = uncertainties(model, CellSet(redrawing.pixels(outline, rates), name=design.name), question)
    result = Compensation(original, redrawn, outline)
    before, after = result.errors()
    return result if after < before else Compensation(original, original, original.design - np.float32(0.5))


def stiffness_error(made: dict[str, np.ndarray], wanted: dict[str, float]) -> float:
    """The mean over C11, C12, C22 and C33 of the cells' mean miss, over `stiffness_scales`."""
    scales = dict(zip(ENTRIES, stiffness_scales(wanted), strict=True))
    return float(np.mean([abs(made[name].mean() - wanted[name]) / scales[name] for name in COMPONENTS]))


def stiffness_scales(wanted: dict[str, float]) -> np.ndarray:
    """What a miss in each of `ENTRIES` is measured against: the geometric mean of its row's and column's diagonal."""
    diagonal = np.array([wanted[name] for name in ("C11", "C22", "C33")])
    diagonal = np.maximum(diagonal, 0.01 * diagonal.max() or 1)
    return np.array([np.sqrt(diagonal[row] * diagonal[column]) for row, column in ENTRIES.values()])


class Redrawing:
    """`target` is the design at the model's resolution, and `wanted` its properties as it was given."""

    def __init__(self, probe: Probe, target: np.ndarray, wanted: dict[str, float]) -> None:
        self.probe, self.target = probe, target
        self.scales, self.goal = stiffness_scales(wanted), np.array([wanted[name] for name in ENTRIES])

    def outline(self) -> tuple[np.ndarray, np.ndarray]:
        """The field, and `(H, W, 6)` what solid at its edge adds to the misses."""
        start, bounds = smooth_field(self.target), _shift_bounds(self.target, *self.probe.finest_printed())
        shift = np.zeros(start.shape)
        for number, count in enumerate(_OUTLINE_ROUNDS):
            # A model takes pixels. Rounded at several offsets, they have the outline's widths on average.
            field = start + shift
            designs = [
                (ndimage.shift(field, each, order=1, mode="grid-wrap") > 0).astype(np.uint8) for each in _OFFSETS
            ]
            cells = np.concatenate([self.probe.cells(each, count, lot) for lot, each in enumerate(designs)])
            solved = sensitivities(cells, self.probe.question.material)
            rates, unrounded = edge_rates(cells, solved.shares) / self.scales, occupancy(field) - np.mean(designs, 0)
            lengths, excess = edge_lengths(field), cells.mean(0) + unrounded - self.target
            overgrown = local_ratio(excess, blurred(lengths, 1), _SHAPE_BLUR).clip(-1.5, 1.5)
            moved = np.clip(blurred(shift - _DAMPING * overgrown, _SHIFT_BLUR), *bounds)
            if number >= _SHAPE_ROUNDS:
                misses = self._misses(solved.properties)
                doubts = np.hypot(_MISS, 2 * misses.std(0) / np.sqrt(len(misses)))
                left = misses.mean(0) + np.tensordot(unrounded + lengths * (moved - shift), rates, 2)
                moved = _mended(moved, bounds, lengths, _DAMPING * left / doubts, rates / doubts)
            if _holds_together(finer(start + moved) > 0, self.target):
                shift = moved
        return (start + shift).astype(np.float32), rates

    def pixels(self, outline: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """The rounding of the outline whose cells come nearest to the wanted stiffness."""
        design = (outline > 0).astype(np.uint8)
        proposal = rounded(outline, design, np.tensordot(design - occupancy(outline), rates, 2), rates)
        design = next((each for each in (proposal, design) if _holds_together(each, self.target)), self.target)
        # Under common random numbers a few cells show each change, and their own luck needs measuring only once.
        many = self._misses(self.probe.properties(design, _LUCK_SAMPLES))
        luck, best = many[:_PIXEL_SAMPLES].mean(0) - many.mean(0), many.mean(0)
        misses, nearest = best, design
        for _ in range(_PIXEL_ROUNDS):
            proposal = rounded(outline, design, _DAMPING * misses, rates)
            if np.array_equal(proposal, design) or not _holds_together(proposal, self.target):
                break
            design, misses = proposal, self._misses(self.probe.properties(proposal, _PIXEL_SAMPLES)).mean(0) - luck
            if misses @ misses < best @ best:
                best, nearest = misses, design
        return nearest

    def _misses(self, properties: dict[str, np.ndarray]) -> np.ndarray:
        return (np.column_stack([properties[name] for name in ENTRIES]) - self.goal) / self.scales


def _shift_bounds(target: np.ndarray, strut: int, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """How far edges may move in and out before a strut or gap is finer than the model has seen."""

    def room(phase: np.ndarray, finest: int) -> np.ndarray:
        finest = max(finest - _FINER, 2)
        widths = feature_widths(phase, finest + 2 * _MOST_SHIFT)
        return blurred(ndimage.minimum_filter(np.maximum(widths - finest, 0) / 2, 5, mode="wrap"), 1)

    return -room(target, strut), room(1 - target, gap)


def _mended(
    shift: np.ndarray, bounds: tuple[np.ndarray, np.ndarray], lengths: np.ndarray, misses: np.ndarray, rates: np.ndarray
) -> np.ndarray:
    """The least further movement of edges that undoes the misses, which are in units of what may be left of them."""
    free = np.minimum(3 * np.minimum(shift - bounds[0], bounds[1] - shift), 1)
    directions = free[..., None] * blurred(rates, 1.5)
    coupling = np.einsum("hwi,hw,hwj->ij", rates, lengths, directions)
    ridge = np.eye(len(misses)) / (_MOVE**2 * max(lengths.sum(), 1))
    mending = directions @ np.linalg.solve(coupling + ridge, misses)
    return np.clip(shift - mending.clip(-_MOST_MENDING, _MOST_MENDING), *bounds)


def _holds_together(design: np.ndarray, target: np.ndarray) -> bool:
    found, wanted = connectivity(design[None]), connectivity(target[None])
    return bool((found.spans >= wanted.spans).all() and found.connected >= wanted.connected)
