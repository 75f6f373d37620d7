"""The commands that take designs, as functions on arrays and objects. Each loads only what it needs."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.material import Material

if TYPE_CHECKING:
    from gust_train.evaluation.score import Score
    from gust_train.models.model import Model
    from gust_train.robust.uncertainty import Uncertainty

Designs = CellSet | ArrayLike
"""A cell set, or an array of 0 and 1: one design `(H, W)` or several `(designs, H, W)`."""


def _cellset(given: Designs) -> CellSet:
    return given if isinstance(given, CellSet) else CellSet(given)


def designs(n: int, *, resolution: int = 64, seed: int = 0) -> CellSet:
    """`n` varied, connected, printable unit cells."""
    from gust_train.geometry.designs import generate_designs

    return generate_designs(n, resolution=resolution, seed=seed)


def synthesize(
    designs: Designs,
    process: str | Path | dict[str, Any],
    copies: int,
    *,
    block_size: int = 9,
    seed: int = 0,
    device: str | None = None,
) -> CellSet:
    """Simulated cells. The process is a name, a YAML file, or that file's contents as a dictionary."""
    from gust_train.synthesis import simulation

    return simulation.synthesize(_cellset(designs), process, copies, block_size=block_size, seed=seed, device=device)


def homogenize(
    cells: Designs, *, youngs: float = 1.0, poisson: float = 0.3, plane: str = "stress"
) -> dict[str, np.ndarray]:
    """The numeric columns of `properties.csv`: a value for each cell, or for each design of a set without cells."""
    from gust_train.mechanics.properties import cell_properties

    cells = _cellset(cells)
    if not cells.periodic:
        raise InputError("These are tiles of a free layout, which have no stiffness. Give unit cells.")
    return cell_properties(
        cells.fabricated if len(cells.fabricated) else cells.nominal, Material(youngs, poisson, plane)
    )


def sample(model: "Model", designs: Designs, n: int, *, seed: int = 0, cell_mm: float | None = None) -> CellSet:
    """`n` predicted cells of each design, design by design, at the model's resolution."""
    return model.sample(_cellset(designs), n, seed=seed, cell_mm=cell_mm)


def quantify(
    model: "Model",
    designs: Designs,
    n: int = 1000,
    *,
    spec: str | Iterable[str] = (),
    edges: str = "matched",
    part: str | None = None,
    youngs: float = 1.0,
    youngs_cv: float = 0.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> "list[Uncertainty]":
    """The distribution of each design's properties. `report` names an HTML file to write them to."""
    from gust_train.outputs import check_output_file, replacing_file
    from gust_train.reports.uncertainty import UncertaintyPage
    from gust_train.robust.uncertainty import Question, uncertainties

    question = Question.asked(n, spec, Material(youngs, poisson, plane), edges, part, youngs_cv, seed, cell_mm)
    if report is not None:
        check_output_file(report)
    results = list(uncertainties(model, _cellset(designs), question))
    if report is not None:
        page = UncertaintyPage(model, question)
        for result in results:
            page.add(result)
        with replacing_file(report) as draft:
            page.write(draft)
    return results


def score(sampled: ArrayLike, true: ArrayLike) -> "Score":
    """Distance, shape and inside of sampled cells `(cells, H, W)` against true ones of the same design."""
    from gust_train.evaluation.score import score_cells

    return score_cells(CellSet(sampled).nominal, CellSet(true).nominal)
