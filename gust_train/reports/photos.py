"""The review of a batch of photos: a page, and a table of every cell."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import contourpy
import numpy as np

from gust_train.geometry.distance import signed_distance
from gust_train.imaging.results import Segmentation
from gust_train.imaging.sighting import OUTER, Sighting, cell_name
from gust_train.reports.pages import write_page
from gust_train.reports.pictures import cell_picture, jpeg_picture
from gust_train.reports.reviews import Outputs, svg_path

COLUMNS = ("photo", "block", "design", "name", "cell", "kept", "reason", "label")


def write_outputs(result: Segmentation, out: Path, *, added: bool) -> Outputs:
    batch = [(each.digest, list(map(_kept, each.sightings))) for each in result.photos]
    outputs = Outputs.beside(out, batch if added else None)
    outputs.write(result.cells, partial(write_review_page, result=result), COLUMNS, _rows(result))
    return outputs


def write_review_page(path: Path, result: Segmentation) -> None:
    seen = {each.reading.design for survey in result.photos for each in survey.sightings if each.reading}
    write_page(
        path,
        "review.html",
        result=result,
        outlines={index: _outline(result.designs.nominal[index]) for index in sorted(seen)},
        jpeg=jpeg_picture,
        grid_path=lambda nodes: svg_path([*nodes, *nodes.swapaxes(0, 1)]),
        cut=lambda cells: cell_picture(np.block([list(row) for row in cells])),
        cell_name=cell_name,
        OUTER=OUTER,
    )


def _kept(sighting: Sighting) -> list[list[bool]]:
    return sighting.reading.kept.tolist() if sighting.reading and not sighting.problem else []


def _rows(result: Segmentation) -> Iterator[tuple[object, ...]]:
    for survey in result.photos:
        if survey.problem:
            yield survey.name, None, None, None, None, 0, survey.problem, None
        for sighting in survey.sightings:
            reading, label = sighting.reading, survey.label(sighting)
            design = (reading.design, str(result.designs.name[reading.design])) if reading else (None, None)
            if reading is None or sighting.problem:
                yield survey.name, sighting.number, *design, None, 0, sighting.problem, label
                continue
            for (row, column), reason in np.ndenumerate(reading.reasons):
                yield survey.name, sighting.number, *design, cell_name(row, column), int(not reason), reason, label


def _outline(design: np.ndarray) -> str:
    """In pixels from the cell's top left corner."""
    centres = np.arange(len(design) + 2) - 0.5
    field = np.pad(signed_distance(design), 1, "wrap")
    return svg_path(
        map(np.asarray, contourpy.contour_generator(centres, centres, field, line_type="Separate").lines(0))
    )
