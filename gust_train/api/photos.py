"""Functions that turn photos of printed blocks into cells, and micrographs of free layouts into tiles."""

from collections.abc import Iterable
from pathlib import Path

from gust_train.api.arguments import Designs, as_cellset, report_draft
from gust_train.geometry.cellset import CellSet
from gust_train.imaging.layouts.pairs import Pairing
from gust_train.imaging.layouts.segmentation import GivenLayouts, list_layouts, segment_micrographs
from gust_train.imaging.results import Segmentation
from gust_train.imaging.segmentation import segment_photos
from gust_train.imaging.settings import Settings
from gust_train.imaging.sources import Given, files_of, list_sources
from gust_train.reports.layouts import write_pairing_page
from gust_train.reports.photos import write_review_page


def segment(
    photos: Given | Iterable[Given],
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
) -> Segmentation:
    """The `cells` of the blocks in photos: files, folders, or arrays `(H, W)` or RGB `(H, W, 3)`.

    Sizes that are left out are the designs' own. `report` names an HTML file to write the review to.
    """
    sources, given, corrections = list_sources(photos), as_cellset(designs), Path(overrides) if overrides else None
    sizes = {"grid": grid, "cell_mm": cell_mm, "thickness_mm": thickness_mm, "resolution": resolution}
    settings = Settings.of(
        given, add_to, **sizes, all_cells=all_cells, build=build, max_wall=max_wall, max_blur=max_blur, linear=linear
    )
    with report_draft(report, [*files_of(sources), *filter(None, [corrections])]) as draft:
        result = segment_photos(sources, given, settings, overrides=corrections, earlier=add_to)
        if draft:
            write_review_page(draft, result)
    return result


def segment_layouts(
    micrographs: Given | Iterable[Given],
    layouts: GivenLayouts | Iterable[GivenLayouts],
    *,
    tile: int | None = None,
    build: str | None = None,
    add_to: CellSet | None = None,
    solid: str | None = None,
    report: str | Path | None = None,
) -> Pairing:
    """Tiles, as `cells`, from micrographs and the free layouts that they show, paired in order."""
    sources = list_sources(micrographs)
    with report_draft(report, files_of(sources)) as draft:
        result = segment_micrographs(sources, list_layouts(layouts, solid), tile=tile, build=build, earlier=add_to)
        if draft:
            write_pairing_page(draft, result)
    return result
