"""A batch of micrographs and their layouts to a set of tiles."""

from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

import cv2
import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files.limits import check_cells
from gust_train.geometry.files.reading import layout_parts
from gust_train.imaging.layouts.frames import shrunk
from gust_train.imaging.layouts.pairs import Layout, Measures, Pair, Pairing, problems_of
from gust_train.imaging.layouts.registration import Registered, grey_of, register
from gust_train.imaging.layouts.tiles import SIDES, Outline, largest_side
from gust_train.imaging.merging import merged
from gust_train.imaging.sources import Source
from gust_train.progress import Progress, silent
from gust_train.wording import first_lines

GivenLayouts = str | Path | np.ndarray | CellSet
_TILE_RANGE, _PREVIEW_SIDE = (SIDES[-1], 4096), 1100


def list_layouts(layouts: GivenLayouts | Iterable[GivenLayouts], solid: str | None = None) -> list[Layout]:
    """From files, folders, cell sets and arrays of 0 and 1, in order. Their sizes may differ."""
    found: list[Layout] = []
    for given in [layouts] if isinstance(layouts, GivenLayouts) else layouts:
        if isinstance(given, str | Path):
            sets = [part.cellset for part in layout_parts(given, solid=solid)]
        else:
            sets = [given if isinstance(given, CellSet) else CellSet(given)]
        for each in sets:
            for name, pixels in zip(each.name.tolist(), each.nominal, strict=True):
                named = isinstance(given, str | Path | CellSet)
                found.append(Layout(name if named else f"layout-{len(found) + 1}", pixels))
    return found


def segment_micrographs(
    sources: list[Source],
    layouts: list[Layout],
    *,
    tile: int | None = None,
    build: str | None = None,
    earlier: CellSet | None = None,
    progress: Progress = silent,
) -> Pairing:
    """Raises `InputError` only for what spoils the whole batch, which includes getting no tile at all."""
    if len(sources) != len(layouts):
        raise InputError(
            f"--layouts: there are {len(sources)} micrographs and {len(layouts)} layouts. They are paired in order, "
            "so give one layout for each micrograph, and repeat a layout that was imaged twice."
        )
    tile = _agreed_side(tile, earlier)
    pairs = [Pair(source.name, layout) for source, layout in zip(sources, layouts, strict=True)]
    known = set() if earlier is None or earlier.block is None else set(earlier.block.tolist())
    for done, (pair, source) in enumerate(zip(pairs, sources, strict=True)):
        try:
            pair.digest = source.digest()
            if twins := [each for each in pairs[:done] if each.registered and each.digest == pair.digest]:
                raise InputError(f"It is the same picture as {twins[0].micrograph}, and counts once.")
            if pair.label in known:
                raise InputError("Its tiles are in --add-to already, and count once.")
            _fill(pair, source)
        except InputError as error:
            pair.problem = str(error)
        except (cv2.error, np.linalg.LinAlgError, MemoryError) as error:
            pair.problem = f"It could not be analysed ({type(error).__name__}). Crop it, or take it again."
        progress("Registering micrographs", done + 1, len(pairs))
    placed = [(pair, pair.registered) for pair in pairs if pair.registered]
    outlines = [Outline.of(registered.usable) for _, registered in placed]
    side = tile or largest_side(outlines)
    for (pair, _), outline in zip(placed, outlines, strict=True):
        pair.tiles = outline.corners(side)
        if not pair.tiles:
            pair.problem = f"No tile of {side} pixels fits in the part that it shows. Give a smaller --tile."
    in_view, void = sum((np.array(registered.border) for _, registered in placed), np.zeros(2))
    # A pattern that goes on loses a few of these to shrinkage. One that ends keeps those cut off in the picture.
    ends = bool(void > 0.4 * in_view)
    if any(pair.tiles for pair in pairs):
        new = _tiles(placed, side, ends, build)
        return Pairing(new if earlier is None else merged(earlier, new), pairs, ends, _advice(placed))
    if earlier is not None and any(pair.label in known for pair in pairs):
        return Pairing(earlier, pairs, ends, [])
    raise InputError(first_lines("No tiles were cut.", problems_of(pairs)))


def _agreed_side(tile: int | None, earlier: CellSet | None) -> int | None:
    if tile is not None and not (isinstance(tile, Integral) and _TILE_RANGE[0] <= tile <= _TILE_RANGE[1]):
        raise InputError(f"--tile is {tile}. Give a whole number from {_TILE_RANGE[0]} to {_TILE_RANGE[1]}.")
    if earlier is None:
        return tile
    if earlier.periodic:
        raise InputError("--add-to holds unit cells, which cannot be mixed with tiles of a free layout.")
    if earlier.shape != (tile or earlier.shape[0],) * 2:
        raise InputError(
            f"--add-to has tiles of {earlier.shape[0]} × {earlier.shape[1]} pixels, and new ones would have "
            f"{tile or earlier.shape[0]} a side. Leave out --tile, or write a separate set."
        )
    return earlier.shape[0]


def _fill(pair: Pair, source: Source) -> None:
    photo = source.photo(linear=True)
    grey = grey_of(photo)
    preview = cv2.normalize(shrunk(grey, _PREVIEW_SIDE)[0], grey[:0], 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    pair.preview, pair.size = cv2.imencode(".jpg", preview, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes(), photo.size
    pair.registered = register(pair.layout.pixels, grey)
    pair.measures = Measures.of(pair.registered)


def _tiles(placed: list[tuple[Pair, Registered]], side: int, ends: bool, build: str | None) -> CellSet:
    check_cells(2 * sum(len(pair.tiles) for pair, _ in placed), (side, side))
    rows = []
    for pair, registered in placed:
        height, width = pair.layout.pixels.shape
        for row, column in pair.tiles:
            window, (top, left) = (
                np.s_[row : row + side, column : column + side],
                np.add(registered.corner, (row, column)),
            )
            at_border = np.array([top == 0, top + side == height, left == 0, left + side == width])
            name = f"{pair.layout.name} row {top} column {left}"
            rows.append(
                (registered.drawn[window], registered.made[window], name, pair.label, pair.micrograph, at_border)
            )
    drawn, made, names, block, source, borders = map(np.array, zip(*rows, strict=True))
    builds = None if build is None else np.full(len(rows), build)
    return CellSet(drawn, made, np.arange(len(rows)), names, block, builds, source, periodic=False, ends=borders & ends)


def _advice(placed: list[tuple[Pair, Registered]]) -> list[str]:
    measures, advice = [pair.measures for pair, _ in placed if pair.measures], []
    error = float(np.median([each.edge_error for each in measures]))
    if error < np.median([each.scale for each in measures]) / 2:
        advice.append("Edges are off by under half a pixel of the micrographs. Use a higher magnification.")
    elif error < 0.5:
        advice.append("Edges are off by under half a pixel of the layouts. Export the layouts with finer pixels.")
    if 0 < len(dark := [pair.micrograph for pair, registered in placed if registered.dark]) < len(placed):
        advice.append(
            f"Solid is dark in {dark[0]}{f' and {len(dark) - 1} more' * (len(dark) > 1)}, and bright in the others. "
            "Check that solid has the same colour in all layouts."
        )
    return advice
