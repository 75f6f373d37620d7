"""The steps that turn photos of printed blocks into cells, and micrographs of free layouts into tiles."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gust_train.errors import blaming
from gust_train.geometry.files import read_cells, read_designs
from gust_train.geometry.files.npz import is_plain_cellset
from gust_train.imaging.layouts.pairs import Pairing
from gust_train.imaging.layouts.segmentation import list_layouts, segment_micrographs
from gust_train.imaging.results import Segmentation
from gust_train.imaging.segmentation import check_designs, segment_photos
from gust_train.imaging.settings import Settings
from gust_train.imaging.sources import files_of, list_sources
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress
from gust_train.reports.layouts import write_pairing
from gust_train.reports.photos import write_outputs
from gust_train.reports.reviews import Outputs, check_outputs


@through_s3()
def segment(
    photos: Sequence[Path],
    designs: Path,
    out: Path,
    *,
    add_to: Path | None = None,
    overrides: Path | None = None,
    solid: str | None = None,
    progress: Progress,
    **settings: Any,
) -> tuple[Segmentation, Outputs]:
    """`settings` are those of `Settings`."""
    sources = list_sources(photos)
    earlier = None if add_to is None else read_cells(add_to, solid=solid)
    _check_out(out, [*files_of(sources), *filter(None, [designs, overrides])], add_to)
    given = read_designs(designs, solid=solid)
    with blaming(designs):
        check_designs(given)
    result = segment_photos(
        sources, given, Settings.of(given, earlier, **settings), overrides=overrides, earlier=earlier, progress=progress
    )
    return result, write_outputs(result, out, added=earlier is not None)


@through_s3()
def segment_layouts(
    micrographs: Sequence[Path],
    layouts: Sequence[Path],
    out: Path,
    *,
    tile: int | None = None,
    build: str | None = None,
    add_to: Path | None = None,
    solid: str | None = None,
    progress: Progress,
) -> tuple[Pairing, Outputs]:
    sources = list_sources(micrographs)
    earlier = None if add_to is None else read_cells(add_to, solid=solid)
    _check_out(out, [*files_of(sources), *layouts], add_to)
    result = segment_micrographs(
        sources, list_layouts(layouts, solid), tile=tile, build=build, earlier=earlier, progress=progress
    )
    return result, write_pairing(result, out, added=earlier is not None)


def _check_out(out: Path, inputs: list[Path], add_to: Path | None) -> None:
    """`out` may be `add_to`, unless that holds more than a cell set."""
    if add_to is not None and out.exists() and out.samefile(add_to) and is_plain_cellset(out):
        check_outputs(out, [each for each in inputs if not (each.exists() and each.samefile(out))])
    else:
        check_outputs(out, [*inputs, *filter(None, [add_to])])
