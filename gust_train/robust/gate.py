"""Whether a model may replace a process's champion. Designs are the independent units."""

from dataclasses import dataclass

import numpy as np

from gust_train.errors import InputError
from gust_train.evaluation.estimates import over_designs
from gust_train.evaluation.intervals import inside_shares
from gust_train.evaluation.score import relative_crps, stiffness_components
from gust_train.evaluation.scorecard import STATED_SHARE
from gust_train.fitting.held_out import Prediction, Prints, held_out_designs
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.material import DEFAULT_MATERIAL
from gust_train.models.card import Estimate
from gust_train.models.model import Model, agreed_cell_mm
from gust_train.progress import Progress, silent
from gust_train.robust.comparison import Comparison, trained_on
from gust_train.robust.predictions import measure, predict, stand_ins
from gust_train.robust.uncertainty import Question

STANDARD_ERRORS = 2
LEAST_DESIGNS = 3
"""With fewer, a standard error says next to nothing."""
_LEAST_CRPS = 1e-6


@dataclass(frozen=True)
class Mark:
    """One model on one design."""

    crps: float
    inside: float
    out_of_fold: bool

    @classmethod
    def of(cls, prediction: Prediction, prints: Prints, nominal: np.ndarray, out_of_fold: bool) -> "Mark":
        score = relative_crps(prediction.sampled, prints.periodic, nominal)
        return cls(score, float(inside_shares(prints.matched, prediction.interval).mean()), out_of_fold)


@dataclass(frozen=True)
class Row:
    """One design. A model has no mark if it was trained on the design and holds no out-of-fold prediction of it."""

    name: str
    design: np.ndarray
    cells: int
    version: Mark | None
    champion: Mark | None


@dataclass(frozen=True)
class Judgement:
    rows: list[Row]
    verified: bool
    champion_verified: bool | None
    """None if there is no champion."""
    obstacle: str | None = None
    """Why the champion cannot be used on these cells."""

    def marks(self, model: str) -> list[Mark]:
        """Of the "version" or the "champion": on the designs that both have, unless those are too few."""
        rows = [row for row in self.rows if (row.version and row.champion) or len(self.paired) < LEAST_DESIGNS]
        return [mark for row in rows if (mark := getattr(row, model))]

    @property
    def paired(self) -> list[tuple[float, float]]:
        """The version's CRPS and the champion's, on the designs that both have."""
        return [(row.version.crps, row.champion.crps) for row in self.rows if row.version and row.champion]

    @property
    def difference(self) -> Estimate | None:
        """The version's CRPS less the champion's."""
        return estimate([ours - theirs for ours, theirs in self.paired])

    @property
    def relative_difference(self) -> Estimate | None:
        """With each design's difference over the mean of its two scores, so that all designs weigh the same."""
        return estimate([2 * (ours - theirs) / max(ours + theirs, _LEAST_CRPS) for ours, theirs in self.paired])

    @property
    def is_worse(self) -> bool:
        """One slender design can score 30 times another, and so hide in its error a loss on all the rest."""
        plain, relative = self.difference, self.relative_difference
        if not (plain and relative and plain.value > 0):
            return False
        return any(each.value > STANDARD_ERRORS * each.error for each in (plain, relative))

    @property
    def inside(self) -> Estimate | None:
        """The version's, on every design that it has a mark for."""
        return estimate([row.version.inside for row in self.rows if row.version])

    def objections(self) -> list[str]:
        """Empty if the version passes."""
        found, inside, difference = [], self.inside, self.difference
        if not self.verified:
            found.append("it is unverified")
        elif inside is None:
            found.append(f"fewer than {LEAST_DESIGNS} of the designs can test it; give --cells of more designs")
        if inside and STATED_SHARE - inside.value > STANDARD_ERRORS * inside.error:
            found.append(f"its 90% intervals hold only {inside.value:.1%} ± {inside.error:.1%} of true cells")
        if self.is_worse:
            found.append("its CRPS is worse than the champion's by over two standard errors")
        # An unverified champion that no design can test has nothing to defend.
        if self.obstacle or (inside and difference is None and self.champion_verified):
            fix = f"it was trained on the designs; give --cells of {LEAST_DESIGNS} or more new ones"
            found.append(f"the champion cannot be compared with it, as {self.obstacle or fix}")
        return found


def estimate(by_design: list[float]) -> Estimate | None:
    return over_designs(by_design) if len(by_design) >= LEAST_DESIGNS else None


def judge(
    version: Model, champion: Model | None, cells: CellSet | None = None, seed: int = 0, progress: Progress = silent
) -> Judgement:
    """On `cells`, or else on those that verified the version. Both models meet the same true values."""
    standing = bool(version.card.verification), bool(champion.card.verification) if champion else None
    if cells is not None:
        designs, prints = _measured(cells, version, seed)
    elif own := held_out_designs(version.card):
        names = [each.name.tobytes().decode(errors="replace") for each in own]
        designs, prints = CellSet([each.design for each in own], name=names, cell_mm=version.card.cell_mm), list(own)
    else:
        return Judgement([], *standing)
    obstacle = _obstacle(champion, designs.cell_mm or version.card.cell_mm) if champion else None
    ours = _marks(version, designs, prints, seed, progress, "Testing the version")
    theirs = (
        _marks(champion, designs, prints, seed, progress, "Testing the champion") if champion and not obstacle else {}
    )
    rows = [
        Row(str(designs.name[index]), true.design, len(true.periodic), ours.get(index), theirs.get(index))
        for index, true in enumerate(prints)
    ]
    return Judgement(rows, *standing, obstacle)


def _measured(cells: CellSet, version: Model, seed: int) -> tuple[CellSet, list[Prints]]:
    cells.require_stiffness()
    comparison = Comparison.of(cells, {"The version": version}, None, Question(seed=seed))
    prints = [measure(version.prepare(comparison.made(design))) for design in comparison.members]
    return cells.designs_only().select(list(comparison.members)), prints


def _obstacle(champion: Model, cell_mm: float | None) -> str | None:
    try:
        agreed_cell_mm(champion.card.cell_mm, cell_mm, None)
    except InputError:
        return f"it holds for cells of {champion.card.cell_mm:g} mm and these are {cell_mm:g} mm"
    return None


def _marks(
    model: Model, designs: CellSet, prints: list[Prints], seed: int, progress: Progress, task: str
) -> dict[int, Mark]:
    held_out, seen, marks = stand_ins(model, designs), trained_on(model, designs), {}
    for index, true in enumerate(prints):
        if index in held_out or index not in seen:
            prediction = held_out.get(index) or predict(model, designs.select(index), seed)
            nominal = stiffness_components(true.design[None], DEFAULT_MATERIAL)[0]
            marks[index] = Mark.of(prediction, true, nominal, index in held_out)
        progress(task, index + 1, len(prints))
    return marks
