"""The commands that take designs, as functions on arrays and objects. Each loads only what it needs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.material import Material

if TYPE_CHECKING:
    from gust_train.evaluation.score import Score
    from gust_train.imaging.layouts.pairs import Pairing
    from gust_train.imaging.layouts.segmentation import GivenLayouts
    from gust_train.imaging.results import Segmentation
    from gust_train.imaging.sources import Given
    from gust_train.models.model import Model
    from gust_train.printing.order import PrintOrder
    from gust_train.robust.evaluation import Evaluation
    from gust_train.robust.redesign.batch import Redesigned
    from gust_train.robust.redesign.compensation import Compensation
    from gust_train.robust.redesign.optimization import Optimization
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


def plate(
    designs: Designs,
    cell_mm: float | None = None,
    *,
    grid: int | None = None,
    frame_mm: float | None = None,
    thickness_mm: float | None = None,
    copies: int = 2,
    plate_mm: str | tuple[float, float] = (200, 200),
    gap_mm: float = 3.0,
    min_feature_mm: float = 0.4,
    choose: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
) -> "PrintOrder":
    """Blocks to print, and their places on build plates. `out` names a folder to write their files to.

    Sizes that are left out are the designs' own, or else 5 × 5 cells, 2 mm thick, in a frame of 1.5 mm.
    """
    from gust_train.geometry.block import Block
    from gust_train.printing.layout import Plate
    from gust_train.printing.order import prepare_order
    from gust_train.reports.printing import check_order_folder, write_order_folder

    if out is not None:
        check_order_folder(out)
    given = _cellset(designs)
    block = Block.of(given, cell_mm=cell_mm, grid=grid, frame_mm=frame_mm, thickness_mm=thickness_mm)
    order = prepare_order(
        given, block, Plate.of(plate_mm, gap_mm), copies=copies, min_feature_mm=min_feature_mm, choose=choose, seed=seed
    )
    if out is not None:
        write_order_folder(order, out)
    return order


def segment(
    photos: "Given | Iterable[Given]",
    designs: Designs,
    *,
    grid: int | None = None,
    cell_mm: float | None = None,
    thickness_mm: float | None = None,
    resolution: int | None = None,
    all_cells: bool = False,
    build: str | None = None,
    add_to: CellSet | None = None,
    overrides: str | Path | None = None,
    max_wall: float = 0.5,
    max_blur: float = 1.5,
    linear: bool = False,
    report: str | Path | None = None,
) -> "Segmentation":
    """The `cells` of the blocks in photos: files, folders, or arrays `(H, W)` or RGB `(H, W, 3)`.

    Sizes that are left out are the designs' own. `report` names an HTML file to write the review to.
    """
    from gust_train.imaging.segmentation import segment_photos
    from gust_train.imaging.settings import Settings
    from gust_train.imaging.sources import files_of, list_sources
    from gust_train.outputs import check_output_file, replacing_file
    from gust_train.reports.photos import write_review_page

    sources, given, corrections = list_sources(photos), _cellset(designs), Path(overrides) if overrides else None
    if report is not None:
        check_output_file(report, [*files_of(sources), *filter(None, [corrections])])
    sizes = {"grid": grid, "cell_mm": cell_mm, "thickness_mm": thickness_mm, "resolution": resolution}
    settings = Settings.of(
        given, add_to, **sizes, all_cells=all_cells, build=build, max_wall=max_wall, max_blur=max_blur, linear=linear
    )
    result = segment_photos(sources, given, settings, overrides=corrections, earlier=add_to)
    if report is not None:
        with replacing_file(report) as draft:
            write_review_page(draft, result)
    return result


def segment_layouts(
    micrographs: "Given | Iterable[Given]",
    layouts: "GivenLayouts | Iterable[GivenLayouts]",
    *,
    tile: int | None = None,
    build: str | None = None,
    add_to: CellSet | None = None,
    solid: str | None = None,
    report: str | Path | None = None,
) -> "Pairing":
    """Tiles, as `cells`, from micrographs and the free layouts that they show, paired in order."""
    from gust_train.imaging.layouts.segmentation import list_layouts, segment_micrographs
    from gust_train.imaging.sources import files_of, list_sources
    from gust_train.outputs import check_output_file, replacing_file
    from gust_train.reports.layouts import write_pairing_page

    sources = list_sources(micrographs)
    if report is not None:
        check_output_file(report, files_of(sources))
    result = segment_micrographs(sources, list_layouts(layouts, solid), tile=tile, build=build, earlier=add_to)
    if report is not None:
        with replacing_file(report) as draft:
            write_pairing_page(draft, result)
    return result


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


def compensate(
    model: "Model",
    designs: Designs,
    n: int = 256,
    *,
    edges: str = "matched",
    youngs: float = 1.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> "Redesigned[Compensation]":
    """`designs` that print as the originals were drawn, and `results` with the predictions for both."""
    from gust_train.outputs import check_output_file, replacing_file
    from gust_train.reports.redesign import write_compensation_page
    from gust_train.robust.redesign.batch import compensate_all
    from gust_train.robust.uncertainty import Question

    question = Question(n, (), Material(youngs, poisson, plane), edges, seed=seed, cell_mm=cell_mm)
    if report is not None:
        check_output_file(report)
    redrawn = compensate_all(model, [_cellset(designs)], question)
    if report is not None:
        with replacing_file(report) as draft:
            write_compensation_page(draft, model, question, redrawn.results)
    return redrawn


def optimize(
    model: "Model",
    designs: Designs,
    n: int = 1000,
    *,
    max_volume: float,
    maximize: str | None = None,
    minimize: str | None = None,
    spec: str | Iterable[str] = (),
    quantile: float | None = None,
    deviations: float | None = None,
    effort: float = 1.0,
    edges: str = "matched",
    youngs: float = 1.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> "Redesigned[Optimization]":
    """The best `designs` found from each start, and `results` with the predictions for both."""
    from gust_train.outputs import check_output_file, replacing_file
    from gust_train.reports.redesign import OptimizationPage
    from gust_train.robust.redesign.batch import optimize_all
    from gust_train.robust.redesign.goal import Goal
    from gust_train.robust.uncertainty import Question

    question = Question.asked(n, spec, Material(youngs, poisson, plane), edges, None, 0, seed, cell_mm)
    goal = Goal.asked(max_volume, maximize, minimize, question.specs, quantile, deviations)
    if report is not None:
        check_output_file(report)
    found = optimize_all(model, [_cellset(designs)], goal, question, effort)
    if report is not None:
        page = OptimizationPage(model, question, found.results)
        for result in found.results:
            page.add(result.best)
        with replacing_file(report) as draft:
            page.write(draft)
    return found


def evaluate(
    cells: CellSet,
    models: "Model | Iterable[Model] | Mapping[str, Model]",
    n: int = 256,
    *,
    source: "Model | None" = None,
    youngs: float = 1.0,
    poisson: float = 0.3,
    plane: str = "stress",
    cell_mm: float | None = None,
    evaluations: int | None = None,
    seed: int = 0,
    report: str | Path | None = None,
) -> "Evaluation":
    """Scores against true cells. Models without names are called "model-1", "model-2" and so on.

    `report` names an HTML file to write, which sets `source`, by default the prior, against the true cells.
    """
    from gust_train.fitting.loading import PRIOR_FOLDER, load_model
    from gust_train.outputs import check_output_file, replacing_file
    from gust_train.reports.evaluation import write_evaluation_page
    from gust_train.robust import evaluation
    from gust_train.robust.comparison import Comparison, question_asked, with_evaluations

    if not isinstance(models, Mapping):
        listed = models if isinstance(models, Iterable) else [models]
        models = {f"model-{number}": model for number, model in enumerate(listed, 1)}
    if report is not None:
        check_output_file(report)
        source = source or load_model(PRIOR_FOLDER)
    question = question_asked(n, Material(youngs, poisson, plane), seed, cell_mm)
    scored = evaluation.evaluate(
        Comparison.of(_cellset(cells), with_evaluations(models, evaluations), source, question)
    )
    if report is not None:
        with replacing_file(report) as draft:
            write_evaluation_page(draft, scored)
    return scored


def score(sampled: ArrayLike, true: ArrayLike) -> "Score":
    """Distance, shape and inside of sampled cells `(cells, H, W)` against true ones of the same design."""
    from gust_train.evaluation.score import score_cells

    return score_cells(CellSet(sampled).nominal, CellSet(true).nominal)
