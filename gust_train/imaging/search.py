"""Shapes that may be blocks, found in a small copy of the photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from gust_train.imaging.light import decoded, encoded
from gust_train.imaging.photos import Photo

_SMALL_SIDE = 1100
_LEAST_PIXELS_A_CELL = 7
_LEAST_CONTRAST = 12
_MOST_STRETCH = 1.8
_LEAST_SQUARENESS = 0.8


@dataclass(frozen=True)
class Outline:
    corners: np.ndarray
    """`(4, 2)` in the photo, clockwise from the top left."""
    solid: np.ndarray
    """The shape's colour in linear light, as `ground` is that of its holes."""
    ground: np.ndarray
    holes: int

    @cached_property
    def centre(self) -> np.ndarray:
        return self.corners.mean(axis=0)

    @cached_property
    def side(self) -> float:
        return float(np.sqrt(cv2.contourArea(self.corners.astype(np.float32))))

    def holds(self, point: np.ndarray) -> bool:
        return cv2.pointPolygonTest(self.corners.astype(np.float32), tuple(map(float, point)), False) >= 0


class _Shape(NamedTuple):
    box: Sequence[int]
    contour: np.ndarray
    holes: int
    surrounds: bool
    """Whether one hole is a large part of it."""
    mask: np.ndarray


class SmallCopy:
    def __init__(self, photo: Photo) -> None:
        self.factor = max(1, round(max(photo.size) / _SMALL_SIDE))
        self.factor = min(self.factor, min(photo.size) // 16)
        pixels = reduced(photo.pixels, self.factor)
        if photo.linear or pixels.dtype != np.uint8:
            shares = pixels.astype(np.float32) / photo.white
            pixels = (255 * (encoded(shares) if photo.linear else shares)).round().astype(np.uint8)
        self.pixels = pixels
        """sRGB, uint8."""
        self._settled = np.zeros(pixels.shape[:2], np.uint8)

    def settle(self, outline: Outline) -> None:
        """Look no further where this lies."""
        cv2.fillConvexPoly(self._settled, (outline.corners / self.factor).astype(np.int32), 1)

    def outlines(self, grid: int, gap: float = 0.0) -> Iterator[Outline]:
        """Four-sided shapes with holes all over them, lighter, darker or of another colour than their ground.

        A block turns up once for each threshold that sets it apart, likeliest threshold first, until it is settled.
        Pieces count as one shape across a `gap`, a share of the photo's shorter side.
        """
        least_side = grid * _LEAST_PIXELS_A_CELL
        for above in self._masks():
            shapes = [shape for mask in (1 - above, above) for shape in _shapes(mask, least_side, gap)]
            # A block must be settled before its own holes are tried, and before the table that it lies on.
            shapes.sort(key=lambda shape: (shape.surrounds, -min(shape.box[2:])))
            for (left, top, width, height), contour, holes, _, mask in shapes:
                if self._settled[top + height // 2, left + width // 2]:
                    continue
                if (corners := _four_corners(contour, least_side)) is None:
                    continue
                seen, solid = self._straightened(self.pixels, corners), self._straightened(mask, corners) > 0
                if _is_pierced(solid) and _stands_out(seen[solid], seen[~solid]):
                    yield self._outline(corners, seen[solid], seen[~solid], holes)

    def outline_at(self, corners: np.ndarray) -> list[Outline]:
        """The block with these corners in the photo, taken as the light phase and as the dark one."""
        corners = _clockwise((corners + 0.5) / self.factor - 0.5)
        seen = self._straightened(self.pixels, corners)
        grey = _channels(seen)[0]
        light = grey > _otsu(grey)
        phases = (light, ~light) if 0 < light.mean() < 1 else ()
        return [self._outline(corners, seen[solid], seen[~solid], 0) for solid in phases]

    def _outline(self, corners: np.ndarray, solid: np.ndarray, ground: np.ndarray, holes: int) -> Outline:
        solid, ground = (decoded(np.atleast_1d(np.median(phase, axis=0)) / 255) for phase in (solid, ground))
        return Outline((corners + 0.5) * self.factor - 0.5, solid, ground, holes)

    def _masks(self) -> Iterator[np.ndarray]:
        for channel in _channels(cv2.GaussianBlur(self.pixels, (3, 3), 0.6)):
            values = channel[::3, ::3].ravel()
            middle = _otsu(values)
            levels = [middle]
            # Beyond a light table there is a third shade, and uneven light spreads each shade out.
            for part in (values[values <= middle], values[values > middle]):
                levels += [_otsu(part)] if part.size else []
            levels += [(middle + level) / 2 for level in levels[1:]]
            for level in dict.fromkeys(levels):
                above, below = values[values > level], values[values <= level]
                if above.size and below.size and above.mean() - below.mean() >= _LEAST_CONTRAST:
                    mask = (channel > level).view(np.uint8)
                    # A level inside the noise of a plain ground gives nothing but specks.
                    if np.mean(mask[::8, 1:] != mask[::8, :-1]) < 0.2:
                        yield mask

    @staticmethod
    def _straightened(picture: np.ndarray, corners: np.ndarray, side: int = 96) -> np.ndarray:
        square = np.array([(0, 0), (side, 0), (side, side), (0, side)], np.float32) - 0.5
        homography = cv2.getPerspectiveTransform(corners.astype(np.float32), square)
        return cv2.warpPerspective(
            picture, homography, (side, side), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )


def reduced(pixels: np.ndarray, factor: int) -> np.ndarray:
    """The means of squares of `factor` pixels. Rows and columns that are left over are dropped."""
    height, width = (side // factor for side in pixels.shape[:2])
    whole = pixels[: height * factor, : width * factor]
    return whole if factor == 1 else cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


def _channels(pixels: np.ndarray) -> list[np.ndarray]:
    """Brightness, and the two differences of colour."""
    return [pixels] if pixels.ndim == 2 else list(cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)))


def _otsu(values: np.ndarray) -> float:
    """Midway between the means of Otsu's classes: his own threshold hugs the lower one across an empty gap."""
    level = cv2.threshold(np.ascontiguousarray(values), 0, 1, cv2.THRESH_OTSU)[0]
    above = values > level
    return float(values[above].mean() + values[~above].mean()) / 2 if 0 < above.mean() < 1 else level


def _shapes(mask: np.ndarray, least_side: int, gap: float) -> Iterator[_Shape]:
    bridge = np.ones((round(gap * min(mask.shape)) | 1,) * 2, np.uint8)
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, bridge) if gap else mask
    contours, hierarchy = cv2.findContours(joined, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = hierarchy[0, :, 3] if contours else np.zeros(0)
    for index in np.flatnonzero(parents < 0).tolist():
        if min((box := cv2.boundingRect(contours[index]))[2:]) >= least_side:
            holes = np.array([cv2.contourArea(contours[hole]) for hole in np.flatnonzero(parents == index).tolist()])
            surrounds = holes.max(initial=0) > 0.25 * cv2.contourArea(contours[index])
            yield _Shape(box, contours[index], int((holes > 4).sum()), surrounds, mask)


def _four_corners(contour: np.ndarray, least_side: float) -> np.ndarray | None:
    hull = cv2.convexHull(contour).astype(np.float32)
    if len(hull) < 4:
        return None
    corners = cv2.approxPolyN(hull, 4, ensure_convex=True).reshape(-1, 2).astype(np.float32)
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    if len(corners) != 4 or sides.min() < least_side or sides.max() > _MOST_STRETCH * sides.min():
        return None
    if cv2.contourArea(hull) < _LEAST_SQUARENESS * cv2.contourArea(corners):
        return None
    return _clockwise(corners.astype(float))


def _clockwise(corners: np.ndarray) -> np.ndarray:
    """Starting with the side that most nearly faces up."""
    x, y = (corners - corners.mean(axis=0)).T
    ordered = corners[np.argsort(np.arctan2(y, x))]
    sides = np.roll(ordered, -1, axis=0) - ordered
    return np.roll(ordered, -int(np.argmax(sides[:, 0] - np.roll(sides[:, 0], 2))), axis=0)


def _is_pierced(solid: np.ndarray) -> bool:
    """Whether both phases show in nearly all parts of the middle: not so for a hole, or a table with a block on it."""
    shares = solid[12:-12, 12:-12].reshape(3, 24, 3, 24).mean(axis=(1, 3))
    return int(((shares > 0.005) & (shares < 0.995)).sum()) >= 7


def _stands_out(solid: np.ndarray, ground: np.ndarray) -> bool:
    """Noise about a threshold is pierced too."""
    return bool(np.abs(np.median(solid[::3], axis=0) - np.median(ground[::3], axis=0)).max() >= _LEAST_CONTRAST)
