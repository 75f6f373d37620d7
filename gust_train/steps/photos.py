"""The step that turns photos of printed blocks into cells."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gust_train.errors import blaming
from gust_train.geometry.files import read_cells, read_designs
from gust_train.geometry.files.npz import is_plain_cellset
from gust_train.imaging.results import Segmentation
from gust_train.imaging.segmentation import check_designs, segment_photos
from gust_train.imaging.settings import Settings
from gust_train.imaging.sources import files_of, list_sources
from gust_train.progress import Progress
from gust_train.reports.photos import Outputs, check_outputs, write_outputs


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
    """`settings` are those of `Settings`. `out` may be `add_to`, unless that holds more than a cell set."""
    sources = list_sources(photos)
    earlier = None if add_to is None else read_cells(add_to, solid=solid)
    inputs = [*files_of(sources), *filter(None, [designs, overrides, add_to])]
    if add_to is not None and out.exists() and out.samefile(add_to) and is_plain_cellset(out):
        inputs = [each for each in inputs if not (each.exists() and each.samefile(out))]
    check_outputs(out, inputs)
    given = read_designs(designs, solid=solid)
    with blaming(designs):
        check_designs(given)
    result = segment_photos(
        sources, given, Settings.of(given, earlier, **settings), overrides=overrides, earlier=earlier, progress=progress
    )
    return result, write_outputs(result, out, added=earlier is not None)
