"""The page that `quantify` writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gust_train.evaluation.score import Score
from gust_train.mechanics.properties import PROPERTIES
from gust_train.models.model import Model
from gust_train.reports.densities import DensityPlot, density_plot
from gust_train.reports.pages import number, percent, write_page
from gust_train.reports.pictures import cell_picture, novelty_picture, uncertainty_picture
from gust_train.robust.uncertainty import Question, Uncertainty

MOST_IN_FULL = 100
MEANINGS = {
    "volume_fraction": "solid share",
    "C11": "stiffness along 1",
    "C12": "coupling of 1 and 2",
    "C22": "stiffness along 2",
    "C33": "shear stiffness",
    "C13": "coupling of 1 and shear",
    "C23": "coupling of 2 and shear",
    "E1": "Young's modulus along 1",
    "E2": "Young's modulus along 2",
    "nu12": "Poisson's ratio",
    "G12": "shear modulus",
}


@dataclass(frozen=True)
class Truth:
    """Cells that were really made of a design, to show beside the prediction."""

    cells: np.ndarray
    properties: dict[str, np.ndarray]
    score: Score


@dataclass(frozen=True)
class _Detail:
    cells: list[str]
    true_cells: list[str]
    uncertainty: str
    novelty: str | None
    plots: dict[str, DensityPlot]
    shares: list[float]


@dataclass(frozen=True)
class Entry:
    name: str
    picture: str
    nominal: dict[str, float]
    quantiles: dict[str, np.ndarray]
    meets: float | None
    disconnected: float
    is_novel: bool
    score: Score | None
    detail: _Detail | None

    def headline(self) -> str:
        low, _, high = self.quantiles["C11"]
        line = f"{self.name}: C11 {number(low)} to {number(high)} (90%), nominal {number(self.nominal['C11'])}"
        if self.meets is not None:
            line += f"; {percent(self.meets)} meet the spec"
        if self.score is not None:
            line += f"; distance {self.score.distance.mean():.2f}, {percent(self.score.inside.mean())} inside"
        return line


class UncertaintyPage:
    """Takes designs one at a time, and keeps only what it will show."""

    def __init__(self, model: Model, question: Question) -> None:
        self.model, self.question = model, question
        self.entries: list[Entry] = []

    def add(self, result: Uncertainty, truth: Truth | None = None) -> Entry:
        quantiles = {name: result.quantiles(name) for name in PROPERTIES}
        self.entries.append(
            Entry(
                result.name,
                cell_picture(result.design),
                result.nominal,
                quantiles,
                result.meets_spec,
                result.disconnected,
                result.novelty is not None,
                truth.score if truth else None,
                self._detail(result, quantiles, truth) if len(self.entries) < MOST_IN_FULL else None,
            )
        )
        return self.entries[-1]

    def _detail(self, result: Uncertainty, quantiles: dict[str, np.ndarray], truth: Truth | None) -> _Detail:
        specs, novelty = self.question.specs, result.novelty
        plots = {
            name: density_plot(
                {"predicted": result.calibrated[name]} | ({"true": truth.properties[name]} if truth else {}),
                quantiles[name].tolist(),
                result.nominal[name],
                [spec.limit for spec in specs if spec.name == name],
            )
            for name in PROPERTIES
        }
        return _Detail(
            [cell_picture(cell) for cell in result.cells],
            [cell_picture(cell) for cell in truth.cells[: len(result.cells)]] if truth else [],
            uncertainty_picture(result.solid_share),
            novelty_picture(result.design, novelty.struts, novelty.gaps) if novelty else None,
            plots,
            [result.share_meeting([spec]) for spec in specs],
        )

    def write(self, path: Path, template: str = "uncertainty.html", **more: Any) -> None:
        """Another `template` may extend this page's, and `more` are its own values."""
        write_page(
            path,
            template,
            card=self.model.card,
            model_version=self.model.version(),
            registered_as=self.model.registered_as,
            question=self.question,
            entries=self.entries,
            meanings=MEANINGS,
            most_in_full=MOST_IN_FULL,
            **more,
        )
