"""The brightness of solid and of ground at each place in a picture, however uneven the light."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from gust_train.imaging.pose import FINE

_TILES_A_CELL = 8
_BROAD_TILES = 17
# A phase that strays further than this share of the contrast is glare, or a hole that does not go through.
_STRAY = 0.15
# A solid is mottled if parts of it, clear of its edges, are under this share of its usual brightness.
_MOTTLED = 0.65


class Levels(NamedTuple):
    """Small maps that cover the whole picture."""

    solid: np.ndarray
    ground: np.ndarray

    def share(self, picture: np.ndarray) -> np.ndarray:
        """0 where the picture is as the ground, and 1 where it is as the solid."""
        contrast = self.solid - self.ground
        contrast = np.maximum(contrast, max(0.02 * float(contrast.max()), 1e-9))
        return (picture - _spread(self.ground, picture)) * _spread(1 / contrast, picture)


class Light(NamedTuple):
    local: Levels
    """They place the edges."""
    broad: Levels
    """Against these, patches of an odd shade stand out."""
    mottled: bool
    """Whether the solid has no one shade, as when it is translucent or of two materials."""


def find_light(picture: np.ndarray, inside: np.ndarray, cell: float, light_solid: bool) -> Light:
    """`picture` is linear light, signed so that solid is higher; `inside` masks the block; `cell` is in pixels."""
    width, height = (max(2, round(side / cell * _TILES_A_CELL)) for side in picture.shape[::-1])
    tiles, smooth = (width, height), cv2.GaussianBlur(picture, (3, 3), 0)
    extremes = _extremes(smooth, inside, tiles)
    bright = extremes.share(picture) > 0.5
    margin = 2.5 * min(_rough_blur(picture, bright, inside), 2 * cell / FINE) + 1
    solid, ground = _core(bright, inside, margin) & inside, _core(~bright, inside, margin)
    broad = Levels(*(_broad(_filled(picture, core, tiles)) for core in (solid, ground & inside)))
    share = broad.share(smooth)
    if light_solid and extremes.ground.min() >= 0:
        lit = _lit(smooth, extremes, inside)
        if _is_mottled(share, lit & inside, margin):
            return Light(_mottled_levels(smooth, lit, inside, tiles, margin), broad, mottled=True)
    # The ground around the block shows how the light goes on, unless the holes lie in its shadow.
    around = ground & (inside | (np.abs(share) < 2 * _STRAY))
    broad = broad._replace(ground=_broad(_filled(picture, around, tiles)))
    share = broad.share(smooth)
    own_solid = solid & (np.abs(share - 1) < (2 if light_solid else 1) * _STRAY)
    own_ground = ground & ((np.abs(share) < _STRAY) | ~inside)
    return Light(Levels(_filled(picture, own_solid, tiles), _filled(picture, own_ground, tiles)), broad, mottled=False)


def _lit(picture: np.ndarray, extremes: Levels, inside: np.ndarray) -> np.ndarray:
    """All that the eye sets apart from the ground, which includes much that is under half intensity."""
    seen = Levels(*np.sqrt(extremes)).share(np.sqrt(picture.clip(0)))
    outside = seen[~inside & (seen < 0.5)]
    return seen > _STRAY + (max(0.0, float(np.median(outside))) if outside.size else 0.0)


def _is_mottled(share: np.ndarray, lit: np.ndarray, margin: float) -> bool:
    """Judged in each ninth of the picture, so that glare or blind holes in a few places do not count."""
    depth = cv2.distanceTransform(lit.view(np.uint8), cv2.DIST_L2, 3)
    # Narrow gaps are lit by blur alone. They are thin, and closing fills them.
    closed = cv2.morphologyEx(share, cv2.MORPH_CLOSE, np.ones((int(2 * margin) | 1,) * 2, np.uint8))
    plateau = np.where(depth > 1.3 * margin, closed, np.nan)
    ninths = [part[np.isfinite(part)] for row in np.array_split(plateau, 3) for part in np.array_split(row, 3, axis=1)]
    ranges = [np.percentile(part[::3], [4, 80]) for part in ninths if part.size > 50]
    return sum(low < _MOTTLED * high for low, high in ranges) >= 5


def _mottled_levels(
    picture: np.ndarray, lit: np.ndarray, inside: np.ndarray, tiles: tuple[int, int], margin: float
) -> Levels:
    """By the dimmest of the solid. Half of its brightest parts would cut into the rest."""
    core = _core(lit, inside, margin / 2 + 1) & inside
    ground = _filled(picture, _core(~lit, inside, margin), tiles)
    usual = Levels(_broad(_filled(picture, core, tiles)), ground)
    dim = float(np.percentile(usual.share(picture)[core], 0.5)) if core.any() else 1.0
    return Levels(ground + dim * (usual.solid - ground), ground)


def disc(width: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(width) | 1,) * 2)


def _extremes(picture: np.ndarray, inside: np.ndarray, tiles: tuple[int, int]) -> Levels:
    """Any window of a cell's size holds both phases, so its lowest and highest values follow the light."""
    window = np.ones((round(picture.shape[0] / tiles[1] * _TILES_A_CELL),) * 2, np.uint8)
    high, low, within = (
        cv2.resize(each, tiles, interpolation=cv2.INTER_NEAREST)
        for each in (cv2.dilate(picture, window), cv2.erode(picture, window), inside.view(np.uint8))
    )
    contrast = (high - low) * within
    both = contrast > 0.3 * np.percentile(contrast, 85)
    return Levels(_broad(_filled(high, both, tiles)), _broad(_filled(low, both, tiles)))


def _rough_blur(picture: np.ndarray, solid: np.ndarray, inside: np.ndarray) -> float:
    """The deviation in pixels of the Gaussian that would leave edges this steep."""
    border = (cv2.morphologyEx(solid.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0) & inside
    if not border.any():
        return 1.0
    slope = cv2.magnitude(*(cv2.Sobel(picture, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))))
    low, high = np.percentile(picture[inside][::7], [3, 97])
    return float((high - low) / (np.sqrt(2 * np.pi) * max(np.percentile(slope[border][::3], 80), 1e-9)))


def _core(phase: np.ndarray, inside: np.ndarray, margin: float) -> np.ndarray:
    """Clear of the blur at the edges, or else as deep as this phase gets."""
    depth = cv2.distanceTransform(phase.view(np.uint8), cv2.DIST_L2, 3)
    depths = depth[phase & inside][::3]
    return depth >= (min(margin, np.percentile(depths, 95)) if depths.size else margin)


def _filled(values: np.ndarray, known: np.ndarray, tiles: tuple[int, int]) -> np.ndarray:
    """The mean of the known values in each tile. Tiles that have none take it from ever wider surroundings."""
    weight = known.astype(np.float32)
    return _pulled(*(cv2.resize(each, tiles, interpolation=cv2.INTER_AREA) for each in (values * weight, weight)))


def _pulled(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    if max(total.shape) <= 2:
        return np.full_like(total, total.sum() / max(weight.sum(), 1e-12))
    wider = _spread(_pulled(2 * cv2.pyrDown(total), 2 * cv2.pyrDown(weight)), total)
    return (total + 0.03 * wider) / (weight + 0.03)


def _broad(level: np.ndarray) -> np.ndarray:
    """A median keeps slopes and the edges of shadows, and drops spots of a cell's size."""
    return _spread(ndimage.median_filter(cv2.pyrDown(level), _BROAD_TILES // 2 + 1, mode="nearest"), level)


def _spread(level: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(level, like.shape[::-1], interpolation=cv2.INTER_LINEAR)
