"""The part of a photo around one block, as the share of each pixel that is solid."""

from dataclasses import dataclass

import cv2
import numpy as np

from gust_train.imaging.levels import find_light
from gust_train.imaging.light import linear_light
from gust_train.imaging.photos import Photo
from gust_train.imaging.pose import FINE
from gust_train.imaging.search import Outline, reduced

USUAL_FRAME = 0.3
"""In cells. It serves for scale until the lattice is found."""

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


@dataclass(frozen=True)
class Patch:
    share: np.ndarray
    """0 for ground and 1 for solid, in linear light, by the levels nearby. Edges lie at one half."""
    shade: np.ndarray
    """The same by the levels over a few cells, so that glare and grey holes show."""
    brightest: np.ndarray
    """The brightest colour of each pixel, as a share of the sensor's white."""
    origin: np.ndarray
    factor: int
    dark: bool
    """Whether the solid is darker than the ground, as on a light table."""
    mottled: bool
    """Whether the solid has no one shade. Edges then lie at half of its dimmest."""

    @classmethod
    def around(cls, photo: Photo, outline: Outline, grid: int, resolution: int) -> "Patch":
        cell = outline.side / (grid + 2 * USUAL_FRAME)
        factor = max(1, round(cell / (2 * max(resolution, FINE))))
        low = np.maximum(outline.corners.min(axis=0) - 0.3 * cell, 0).astype(int)
        high = np.minimum(outline.corners.max(axis=0) + 0.3 * cell, photo.size).astype(int)
        crop = photo.pixels[low[1] : high[1], low[0] : high[0]]
        # In strips, since floats for a whole crop take longer to allocate than to fill.
        strips = [crop[top : top + 64 * factor] for top in range(0, len(crop) - factor + 1, 64 * factor)]
        light = np.concatenate([reduced(linear_light(each, photo.white, photo.linear), factor) for each in strips])
        weights = _weights(outline.solid, outline.ground).astype(np.float32)
        picture = light * weights[0] if light.ndim == 2 else cv2.transform(light, weights[None])
        brightest = light if light.ndim == 2 else np.maximum.reduce(cv2.split(light))

        dark = bool(weights.sum() < 0)
        # Only at full size can a dim part of a light solid be told from a narrow gap.
        halving = max(1, round(cell / factor / FINE / (1 if dark else 2)))
        small = cv2.resize(picture, None, fx=1 / halving, fy=1 / halving, interpolation=cv2.INTER_AREA)
        inside = np.zeros(small.shape, np.uint8)
        cv2.fillConvexPoly(inside, ((outline.corners - low) / factor / halving).round().astype(np.int32), 1)
        local, broad, mottled = find_light(small, inside > 0, cell / factor / halving, light_solid=not dark)
        share = local.share(picture)
        if mottled:
            share = cv2.GaussianBlur(np.minimum(share, 1), (0, 0), 0.6 * cell / factor / FINE)
        return cls(share, broad.share(picture), brightest, low, factor, dark, mottled)

    def to_photo(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.factor - 0.5 + self.origin

    def sample(self, layer: np.ndarray, points: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """A layer of this patch's size, at `(rows, columns, 2)` points of the photo."""
        x, y = (((points[..., axis] + (0.5 - float(self.origin[axis]))) / self.factor - 0.5) for axis in (0, 1))
        return cv2.remap(
            layer, x.astype(np.float32), y.astype(np.float32), interpolation, borderMode=cv2.BORDER_REPLICATE
        )


def _weights(solid: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Of the colours, so that their sum is higher in solid. Any such sum is still linear in the share of solid."""
    contrast = solid - ground
    if len(contrast) == 3:
        darker, lighter = sorted([_LUMINANCE @ solid, _LUMINANCE @ ground])
        # Cameras and JPEG keep brightness sharper than colour, so it serves wherever it is enough.
        if lighter > 1.5 * darker:
            return np.sign(_LUMINANCE @ contrast) * _LUMINANCE
    return contrast / max(np.abs(contrast).sum(), 1e-9)
