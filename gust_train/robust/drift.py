"""Whether a printer still prints as it did when its model was verified. Designs are the independent units."""

from dataclasses import dataclass

import numpy as np
import scipy

from gust_train.evaluation.estimates import over_designs
from gust_train.evaluation.intervals import inside_shares
from gust_train.evaluation.score import COMPONENTS
from gust_train.evaluation.scorecard import STATED_SHARE
from gust_train.fitting.held_out import HeldOutDesign, fingerprints, held_out_designs
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import Estimate
from gust_train.models.model import Model
from gust_train.robust.predictions import measure

LEAST_DESIGNS = 3
FALSE_ALARMS = 0.05
"""The level of each t-test. The further conditions keep the true rate under it."""
ALARMING_RISE = 0.2
"""In the share outside. A change that hits only some designs swells the standard error as much as the mean."""
LEAST_SHIFT = 0.25
"""In widths of the interval. Builds differ a little, and with enough cells any difference is significant."""
# C12 can have either sign, and so does not rise and fall with the amount of material as these do.
_STIFFNESSES = [COMPONENTS.index(name) for name in ("C11", "C22", "C33")]
# In widths of the interval, so that one broken cell does not outweigh its design.
_FARTHEST = 2.0


@dataclass(frozen=True)
class Placing:
    """Where one design's true cells lie in its stated interval."""

    outside: float
    shift: float
    """From its middle, in its widths; positive is stiffer."""

    @classmethod
    def of(cls, matched: np.ndarray, interval: np.ndarray) -> "Placing":
        offset, width = (matched - interval.mean(0))[:, _STIFFNESSES], np.diff(interval, axis=0)[:, _STIFFNESSES]
        shift = np.clip(offset / np.maximum(width, 1e-12), -_FARTHEST, _FARTHEST)
        return cls(1 - float(inside_shares(matched, interval).mean()), float(shift.mean()))


@dataclass(frozen=True)
class NewPrints:
    """Of one design."""

    cells: int
    now: Placing
    before: Placing | None = None
    """Where the design's training cells lay, if it had any."""


@dataclass(frozen=True)
class Drift:
    designs: int
    cells: int
    drifted: bool | None
    """None if there are too few designs to tell."""
    inside: Estimate | None = None
    inside_before: float | None = None
    shift: Estimate | None = None
    """Since verification, in widths of the interval."""


def reprints(model: Model, made: CellSet, held_out: HeldOutDesign) -> NewPrints | None:
    """The cells of a training design that the model was not trained on, against its out-of-fold interval."""
    cells = model.prepare(made).fabricated
    new = cells[~np.isin(fingerprints(cells), held_out.fingerprints)]
    if not len(new):
        return None
    now = Placing.of(measure(CellSet(held_out.design, new)).matched, held_out.interval)
    return NewPrints(len(new), now, Placing.of(held_out.matched, held_out.interval))


def verified_placings(model: Model) -> list[Placing]:
    return [Placing.of(each.matched, each.interval) for each in held_out_designs(model.card)]


def find_drift(prints: list[NewPrints], verified: list[Placing]) -> Drift:
    """Drifted if the intervals have clearly stopped holding, or the stiffness has clearly and materially moved."""
    count, cells = len(prints), sum(each.cells for each in prints)
    if count < LEAST_DESIGNS:
        return Drift(count, cells, None)
    outside, shift = _change(prints, verified, "outside"), _change(prints, verified, "shift")
    inside = over_designs([1 - each.now.outside for each in prints])
    one_sided, two_sided = scipy.stats.t.isf([FALSE_ALARMS, FALSE_ALARMS / 2], count - 1)
    failing = outside.value > one_sided * outside.error and STATED_SHARE - inside.value > 2 * inside.error
    failing = failing or outside.value > max(ALARMING_RISE, outside.error)
    moved = abs(shift.value) > max(two_sided * shift.error, LEAST_SHIFT)
    return Drift(count, cells, bool(failing or moved), inside, inside.value + outside.value, shift)


def _change(prints: list[NewPrints], verified: list[Placing], measure: str) -> Estimate:
    """Each design against its own earlier cells if it has any, and else against the mean of all that were verified."""
    usual = over_designs([getattr(each, measure) for each in verified])
    change = over_designs([getattr(each.now, measure) - getattr(each.before, measure, usual.value) for each in prints])
    unpaired = np.mean([each.before is None for each in prints])
    return Estimate(value=change.value, error=np.hypot(change.error, unpaired * usual.error))
