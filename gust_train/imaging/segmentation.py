"""A batch of photos to a cell set."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gust_train.cores import available_cores
from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.imaging.counting import set_repeats_aside
from gust_train.imaging.merging import check_addition, merged
from gust_train.imaging.overrides import Corrections, read_overrides
from gust_train.imaging.recognition import MAX_DESIGNS, Library
from gust_train.imaging.results import Segmentation, counted
from gust_train.imaging.settings import Settings
from gust_train.imaging.sighting import Survey
from gust_train.imaging.sources import Source
from gust_train.imaging.surveying import survey_photo
from gust_train.progress import Progress, silent
from gust_train.wording import first_lines

_MOST_WORKERS = 4


def check_designs(designs: CellSet) -> None:
    height, width = designs.shape
    if not designs.periodic or height != width:
        found = f"is {height} × {width} pixels" if designs.periodic else "is a tile of a free layout"
        raise InputError(f"The design {found}. Give square unit cells.")
    if len(designs.nominal) > MAX_DESIGNS:
        raise InputError(
            f"{len(designs.nominal):,} designs are over the limit of {MAX_DESIGNS:,}. Give those that were printed."
        )


def segment_photos(
    sources: list[Source],
    designs: CellSet,
    settings: Settings,
    *,
    overrides: Path | None = None,
    earlier: CellSet | None = None,
    progress: Progress = silent,
) -> Segmentation:
    """Raises `InputError` only for what spoils the whole batch, which includes finding no cell at all."""
    check_designs(designs)
    if earlier is not None:
        check_addition(earlier, settings)
    names = [source.name for source in sources]
    told = read_overrides(overrides, names, designs.name.tolist(), settings.grid) if overrides else {}
    surveys = _surveys(sources, Library(designs), settings, told, progress)
    designs = replace(designs.designs_only(), outline=None).resampled((settings.resolution,) * 2)
    repeats = set_repeats_aside(surveys, designs, earlier, told)
    new = _cellset(surveys, designs, settings)
    result = Segmentation(new if earlier is None else merged(earlier, new), designs, surveys, settings, repeats)
    known_again = any(each.reading and each.problem for survey in surveys for each in survey.sightings)
    if not len(new.fabricated) and not (earlier is not None and known_again):
        lines = [*result.advice, *result.problems] or ["Every cell was dropped, or lies outside its photo."]
        others = f" and {len(names) - 1} more" * (len(names) > 1)
        raise InputError(first_lines(f"No cells were taken from {names[0]}{others}.", lines))
    return result


def _surveys(
    sources: list[Source], library: Library, settings: Settings, told: Mapping[str, Corrections], progress: Progress
) -> list[Survey]:
    surveys = [Survey(source.name) for source in sources]
    first_names: dict[str, str] = {}
    for survey, source in zip(surveys, sources, strict=True):
        try:
            survey.digest = source.digest()
        except InputError as error:
            survey.problem = str(error)
            continue
        if told.get(survey.name, Corrections()).skip:
            survey.problem = "Skipped by an override."
        elif survey.digest in first_names:
            survey.problem = f"It is the same picture as {first_names[survey.digest]}, and counts once."
        else:
            first_names[survey.digest] = survey.name

    def fill(survey: Survey, source: Source) -> None:
        if survey.problem:
            return
        try:
            survey_photo(survey, source.photo(settings.linear), library, settings, told.get(survey.name, Corrections()))
        except InputError as error:
            survey.problem = str(error)
        except (cv2.error, np.linalg.LinAlgError, MemoryError) as error:
            survey.sightings, survey.problem = [], f"It could not be analysed ({type(error).__name__}). Take it again."

    # Threads suffice: decoding and filtering release the interpreter's lock.
    pool = ThreadPoolExecutor(min(available_cores(), _MOST_WORKERS))
    try:
        for done, _ in enumerate(pool.map(fill, surveys, sources), 1):
            progress("Reading photos", done, len(sources))
    finally:
        pool.shutdown(cancel_futures=True)
    return surveys


def _cellset(surveys: list[Survey], designs: CellSet, settings: Settings) -> CellSet:
    rows = [
        (cell, reading.design, survey.label(sighting), survey.name)
        for survey, sighting, reading in counted(surveys)
        for cell in reading.cells[reading.kept]
    ]
    sized = replace(designs, cell_mm=settings.cell_mm, grid=settings.grid, thickness_mm=settings.thickness_mm)
    if not rows:
        return sized
    cells, design, block, source = map(np.array, zip(*rows, strict=True))
    build = None if settings.build is None else np.full(len(rows), settings.build)
    return replace(sized, fabricated=cells, design=design, block=block, source=source, build=build)
