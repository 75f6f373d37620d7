"""The review of a batch of micrographs: a page, and a table of the pairs."""

from functools import partial
from pathlib import Path

import contourpy
import numpy as np
from numpy.linalg import inv

from gust_train.imaging.layouts.frames import shift, shrunk
from gust_train.imaging.layouts.pairs import Measures, Pair, Pairing
from gust_train.imaging.layouts.registration import Registered
from gust_train.reports.pages import write_page
from gust_train.reports.pictures import cell_picture, difference_picture, jpeg_picture
from gust_train.reports.reviews import Outputs, svg_path

COLUMNS = ("micrograph", "layout", "tiles", *Measures._fields, "solid", "reason", "label")
_PICTURE_SIDE, _OUTLINE_SIDE = 1100, 400


def write_pairing(result: Pairing, out: Path, *, added: bool) -> Outputs:
    outputs = Outputs.beside(out, [(pair.digest, pair.tiles) for pair in result.pairs] if added else None)
    outputs.write(result.cells, partial(write_pairing_page, result=result), COLUMNS, map(_row, result.pairs))
    return outputs


def write_pairing_page(path: Path, result: Pairing) -> None:
    write_page(
        path,
        "layouts.html",
        result=result,
        jpeg=jpeg_picture,
        outline=_outline,
        plain=lambda pixels: cell_picture(_thinned(pixels)),
        difference=_difference,
    )


def _row(pair: Pair) -> tuple[object, ...]:
    found: list[object] = [None] * (len(Measures._fields) + 1)
    if pair.registered and pair.measures:
        numbers = (int(value) if isinstance(value, bool) else f"{value:.5g}" for value in pair.measures)
        found = [*numbers, "dark" if pair.registered.dark else "bright"]
    return pair.micrograph, pair.layout.name, len(pair.tiles), *found, pair.problem, pair.label if pair.tiles else None


def _thinned(pixels: np.ndarray) -> np.ndarray:
    step = -(-max(pixels.shape) // _PICTURE_SIDE)
    return pixels[step // 2 :: step, step // 2 :: step]


def _difference(pair: Registered) -> str:
    drawn, made, seen = map(_thinned, (pair.drawn, pair.made, pair.seen))
    return difference_picture(made * seen.astype(float), drawn * seen)


def _outline(pair: Registered) -> str:
    """The layout's edges, in pixels from the micrograph's top left corner."""
    share, to_small = shrunk(pair.drawn * np.uint8(255), _OUTLINE_SIDE)
    matrix = shift(0.5, 0.5) @ pair.matrix @ shift(*pair.corner[::-1]) @ inv(to_small)
    lines = contourpy.contour_generator(z=share, line_type="Separate").lines(127.5)
    return svg_path(np.asarray(line) @ matrix[:2, :2].T + matrix[:2, 2] for line in lines)
