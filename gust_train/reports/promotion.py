"""What `promote` shows: its lines, its page and its figures."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gust_train.models.card import Estimate
from gust_train.reports.pages import rounded, write_page
from gust_train.reports.pictures import cell_picture
from gust_train.robust.gate import Judgement, Mark, estimate


@dataclass(frozen=True)
class PromotionPage:
    version: str
    champion: str | None
    cells: str | None
    """None for the version's own."""
    judgement: Judgement
    verdict: str

    def table(self) -> list[list[str]]:
        """A heading and a row for each model that has marks; nothing if neither has."""
        rows = [
            [name, str(len(marks)), str(sum(mark.out_of_fold for mark in marks)), *_means(marks)]
            for name, role in ((self.version, "version"), (f"{self.champion} (champion)", "champion"))
            if (marks := self.judgement.marks(role))
        ]
        return [["model", "designs", "out of fold", "CRPS", "inside 90%"], *rows] if rows else []

    def remarks(self) -> list[str]:
        judgement, remarks = self.judgement, []
        if (difference := judgement.difference) and (relative := judgement.relative_difference):
            remarks.append(
                f"Its CRPS less the champion's is {'+' * (difference.value > 0)}{_shown(difference)} on "
                f"{len(judgement.paired)} designs, or {relative.value:+.1%} ± {relative.error:.1%} design by design. "
                "Lower is better, and each ± is one standard error over designs."
            )
        if self.champion is None:
            remarks.append("There is no champion to compare it with.")
        elif judgement.rows and not judgement.obstacle and (left := len(judgement.rows) - len(judgement.paired)):
            remarks.append(
                f"{left} of {len(judgement.rows)} designs cannot be compared on: a model was trained on them and holds "
                "no out-of-fold prediction."
            )
        return remarks

    def write(self, path: Path) -> None:
        write_page(path, "promotion.html", page=self, picture=cell_picture)


def figures(judgement: Judgement) -> dict[str, float]:
    values = {"designs_compared": float(len(judgement.paired))}
    for name, value in (
        ("crps", estimate([mark.crps for mark in judgement.marks("version")])),
        ("champion_crps", estimate([mark.crps for mark in judgement.marks("champion")])),
        ("crps_difference", judgement.difference),
        ("crps_relative_difference", judgement.relative_difference),
        ("inside", judgement.inside),
    ):
        if value:
            values |= {name: value.value, f"{name}_error": value.error}
    return values


def _means(marks: list[Mark]) -> list[str]:
    scores, shares = [mark.crps for mark in marks], [mark.inside for mark in marks]
    score, inside = estimate(scores), estimate(shares)
    if score and inside:
        return [_shown(score), f"{inside.value:.1%} ± {inside.error:.1%}"]
    return [rounded(float(np.mean(scores))), f"{np.mean(shares):.1%}"]


def _shown(value: Estimate) -> str:
    return f"{rounded(value.value)} ± {rounded(value.error, 2)}"
