"""Counting each block once, however often it was photographed."""

from collections.abc import Iterator, Mapping

import numpy as np

from gust_train.geometry.cellset import CellSet
from gust_train.imaging.overrides import Corrections
from gust_train.imaging.repeats import Repeatability, same_as_stored, same_block
from gust_train.imaging.results import counted
from gust_train.imaging.sighting import Reading, Sighting, Survey


def set_repeats_aside(
    surveys: list[Survey], designs: CellSet, earlier: CellSet | None, overrides: Mapping[str, Corrections]
) -> list[Repeatability]:
    """Give every repeat a `problem`. Of a block's photos, the one that yields the most cells counts."""
    stored, hashes = _stored_blocks(earlier), designs.design_hashes()
    distinct: list[tuple[Survey, Sighting, Reading]] = []
    repeats = []
    for survey, sighting, reading in sorted(counted(surveys), key=lambda each: -each[2].kept.sum()):
        if any(survey.label(sighting) in blocks for blocks in stored.values()):
            sighting.problem = "It is in the set already, and counts once."
            continue
        if not overrides.get(survey.name, Corrections()).of(sighting.number).separate:
            for title, repeat in _comparisons(survey, reading, stored.get(hashes[reading.design], {}), distinct):
                if repeat:
                    sighting.problem = f"It is the same block as {title}, and counts once."
                    repeats += [repeat] * bool(reading.clear.any())
                    break
        if not sighting.problem:
            distinct.append((survey, sighting, reading))
    return repeats


def _comparisons(
    survey: Survey,
    reading: Reading,
    stored: dict[str, tuple[str, np.ndarray]],
    distinct: list[tuple[Survey, Sighting, Reading]],
) -> Iterator[tuple[str, Repeatability | None]]:
    """With the other blocks of its design. Two blocks in one photo are never the same."""
    for label, (source, cells) in stored.items():
        if not label.startswith(survey.digest):
            yield f"one from {source} in the set", same_as_stored(cells, reading)
    for other_survey, other, other_reading in distinct:
        if other_reading.design == reading.design and other_survey is not survey:
            yield f"in {other_survey.title(other)}", same_block(other_reading, reading)


def _stored_blocks(earlier: CellSet | None) -> dict[str, dict[str, tuple[str, np.ndarray]]]:
    """By the design's hash, and then by label: the block's source and cells."""
    stored: dict[str, dict[str, tuple[str, np.ndarray]]] = {}
    if earlier is not None and earlier.block is not None:
        hashes = earlier.design_hashes()
        for label, first in zip(*np.unique(earlier.block, return_index=True), strict=True):
            source = "an earlier photo" if earlier.source is None else str(earlier.source[first])
            cells = earlier.fabricated[earlier.block == label]
            stored.setdefault(hashes[earlier.design[first]], {})[str(label)] = source, cells
    return stored
