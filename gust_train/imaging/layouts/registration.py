"""One micrograph, segmented and brought onto the pixels of its layout."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.linalg import inv

from gust_train.errors import InputError
from gust_train.imaging.layouts.alignment import aligned
from gust_train.imaging.layouts.data_bar import picture_rows
from gust_train.imaging.layouts.frames import resized, scale_of, shift, shrunk, warped
from gust_train.imaging.layouts.matching import find_layout
from gust_train.imaging.layouts.phases import solidness
from gust_train.imaging.photos import Photo

_MOST_SIDE = 6000
# A micrograph that was cropped to its layout misses slivers along the border. Up to this share of its side, its
# outermost pixels stand in for them in tiles.
_SLIVER = 0.006


@dataclass(frozen=True)
class Registered:
    """The arrays cover the part of the layout that the micrograph shows, from its pixel `corner`."""

    corner: tuple[int, int]
    """Row and column."""
    drawn: np.ndarray
    made: np.ndarray
    seen: np.ndarray
    """True where the micrograph shows the layout."""
    usable: np.ndarray
    """That, and slivers beside it along the layout's border."""
    matrix: np.ndarray
    """From `(x, y, 1)` in the whole layout to the same in the whole micrograph."""
    dark: bool
    bar_rows: int
    border: tuple[int, int]
    """How many solid pixels of the layout's border are in view, and how many of those have void beyond them."""


def grey_of(photo: Photo) -> np.ndarray:
    """As stored, from 0 to 1: a detector's signal is no sRGB."""
    pixels = photo.pixels if photo.pixels.ndim == 2 else cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)
    return pixels.astype(np.float32) / np.float32(photo.white)


def register(layout: np.ndarray, grey: np.ndarray) -> Registered:
    """Raises `InputError` if the micrograph does not show the layout."""
    if layout.min() == layout.max():
        raise InputError("The layout is all solid or all void, so there is nothing to match. Check the file.")
    rows = picture_rows(grey)
    picture, to_picture = shrunk(grey[rows], _MOST_SIDE)
    match = find_layout(layout, picture)
    if match is None or not match.holds:
        best = f" (at best they correlate by {match.likeness:.2f})" if match else ""
        if match and match.likeness > 0.8:
            raise InputError(f"It shows too few features to be placed surely{best}. Take a wider field.")
        raise InputError(f"It does not show this layout{best}. Micrographs and layouts are paired in the order given.")
    box = _box(layout, picture, match.matrix)
    drawn, to_box = layout[box], shift(-box[1].start, -box[0].start)
    matrix = match.matrix @ inv(to_box)
    expected, known = _sampled(drawn * np.uint8(255), matrix, picture.shape)
    level = solidness(1 - picture if match.dark else picture, expected > 127, known)
    matrix = aligned(drawn, level > 0, matrix)
    made, seen = _sampled(level, inv(matrix), drawn.shape)
    sliver, matrix = int(np.ceil(_SLIVER * max(picture.shape))), matrix @ to_box
    padded = np.pad(level > 0, sliver, "edge").view(np.uint8)
    to_padded = shift(sliver, sliver) @ matrix
    near, reach = warped(padded, to_box @ inv(to_padded), drawn.shape)[1], sliver / scale_of(matrix)
    down, across = (
        np.minimum(np.r_[span], size - 1 - np.r_[span]) < reach for span, size in zip(box, layout.shape, strict=True)
    )
    return Registered(
        (box[0].start, box[1].start),
        drawn,
        (made > 0).view(np.uint8),
        seen,
        seen | (near & (down[:, None] | across)),
        shift(0, rows.start) @ inv(to_picture) @ matrix,
        match.dark,
        len(grey) - (rows.stop - rows.start),
        _border(layout, padded, to_padded, reach),
    )


def _box(layout: np.ndarray, picture: np.ndarray, matrix: np.ndarray) -> tuple[slice, slice]:
    """The layout's rows and columns that are in view, with room for the matrix to change."""
    height, width = picture.shape
    corners = (inv(matrix) @ [[0, width, width, 0], [0, 0, height, height], [1, 1, 1, 1]])[1::-1]
    room = 0.03 * np.ptp(corners, axis=1)
    low, high = (np.clip(each, 0, layout.shape).astype(int) for each in (corners.min(1) - room, corners.max(1) + room))
    return slice(int(low[0]), int(high[0])), slice(int(low[1]), int(high[1]))


def _sampled(values: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """As `warped`, averaging over pixels where many become one."""
    small, to_small = resized(values, min(1.5 * scale_of(matrix), 1))
    return warped(small, matrix @ inv(to_small), shape)


def _border(layout: np.ndarray, solid: np.ndarray, matrix: np.ndarray, reach: float) -> tuple[int, int]:
    height, width = layout.shape
    in_view = void = 0
    for index, outward in ((0, -1), (-1, 1)):
        for axis, line in enumerate((layout[:, index], layout[index])):
            along = np.flatnonzero(line)
            places = []
            for distance in (0, reach):
                level = np.full(len(along), index % (width, height)[axis] + outward * distance)
                points = np.stack([*((level, along) if axis == 0 else (along, level)), np.ones(len(along))])
                places.append((matrix @ points)[1::-1].round().astype(int).T)
            on, beyond = places[0], places[1].clip(0, np.array(solid.shape) - 1)
            shown = ((on >= 0) & (on < solid.shape)).all(1)
            in_view += int(shown.sum())
            void += int((solid[tuple(beyond[shown].T)] == 0).sum())
    return in_view, void
