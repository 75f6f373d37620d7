"""Simulated photos of blocks whose cells are known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from gust_train.geometry.block import Block
from gust_train.imaging.camera import Camera
from gust_train.imaging.light import encoded
from gust_train.imaging.pose import SQUARE, projected
from gust_train.imaging.search import reduced

Colour = tuple[float, float, float]
Spot = tuple[float, float, float]
"""A disc on a block's lattice: its centre in cells from the left and from the top, and its radius in cells."""

_OVERSAMPLING = 2
_MOST_LAYERS = 24


@dataclass(frozen=True)
class Specimen:
    cells: np.ndarray
    """`(grid * grid, side, side)` of 0 and 1, row by row from the top."""
    block: Block
    at_mm: tuple[float, float] = (0.0, 0.0)
    turn: float = 0.0
    """Degrees, anticlockwise."""
    face_down: bool = False
    marked: bool = True
    glare: tuple[Spot, ...] = ()
    blind: tuple[Spot, ...] = ()
    """Where a skin closes the holes, and lets some light through."""


@dataclass(frozen=True)
class Lighting:
    """Colours in linear light."""

    ground: Colour = (0.8, 0.8, 0.78)
    top: Colour = (0.02, 0.02, 0.025)
    wall: Colour = (0.02, 0.02, 0.025)


LIGHT_TABLE = Lighting()
FRONT_LIT = Lighting(ground=(0.015, 0.015, 0.02), top=(0.7, 0.45, 0.12), wall=(0.2, 0.13, 0.035))


def render_photo(
    specimens: Sequence[Specimen], camera: Camera, lighting: Lighting = LIGHT_TABLE, seed: int = 0
) -> np.ndarray:
    """sRGB `(H, W, 3)` of uint8."""
    width, height = camera.size
    light: np.ndarray = np.full((height, width, 3), lighting.ground, np.float32)
    for specimen in specimens:
        _draw(light, specimen, camera, lighting)
    x, y = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in camera.size)
    squared = (x**2 + y[:, None] ** 2) / np.float32((width**2 + height**2) / 4)
    stretch = 1 + camera.lens * squared
    places = x * stretch + (width - 1) / 2, y[:, None] * stretch + (height - 1) / 2
    light = cv2.remap(light, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    light *= (1 - camera.vignetting * squared)[..., None]
    if camera.blur:
        light = cv2.GaussianBlur(light, (0, 0), camera.blur)
    # Photon noise grows with the root of the light.
    grain = camera.noise * np.random.default_rng(seed).standard_normal((height, width, 1), np.float32)
    light += grain * np.sqrt(light + 0.01)
    table = np.round(255 * encoded(np.arange(2**16) / (2**16 - 1))).astype(np.uint8)
    return table[(light.clip(0, 1, out=light) * (2**16 - 1)).astype(np.uint16)]


def save_photo(pixels: np.ndarray, path: str | Path, camera: Camera) -> None:
    """In the format of the path's extension, with the focal length in its EXIF data."""
    exif = Image.Exif()
    on_film = camera.focal_pixels * math.hypot(36, 24) / math.hypot(*camera.size)
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = round(on_film)
    Image.fromarray(pixels).save(path, quality=camera.quality, exif=exif)


def _draw(light: np.ndarray, specimen: Specimen, camera: Camera, lighting: Lighting) -> None:
    block, angle = specimen.block, math.radians(specimen.turn)
    cos, sin, flip = math.cos(angle), math.sin(angle), -1 if specimen.face_down else 1
    # From millimetres about the block's centre, with y down, to the table.
    laid = np.array([(flip * cos, sin, specimen.at_mm[0]), (flip * sin, -cos, specimen.at_mm[1]), (0, 0, 1)])
    foot, top = (projected(camera.homography(z) @ laid, SQUARE * block.side_mm / 2) for z in (0, block.thickness_mm))
    low = np.clip(np.minimum(foot, top).min(axis=0) - 2, 0, camera.size).astype(int)
    high = np.clip(np.maximum(foot, top).max(axis=0) + 3, 0, camera.size).astype(int)
    if (high <= low).any():
        return
    side = specimen.cells.shape[-1]
    per_cell = side * math.ceil(_OVERSAMPLING * camera.size[0] / camera.field_mm * block.cell_mm / side)
    section = _section(specimen, per_cell)
    step, middle = block.cell_mm / per_cell, (len(section) - 1) / 2
    placed = laid @ np.array([(step, 0, -step * middle), (0, step, -step * middle), (0, 0, 1)])
    window = np.diag([_OVERSAMPLING, _OVERSAMPLING, 1.0])
    window[:2, 2] = _OVERSAMPLING * (0.5 - low) - 0.5

    def seen(picture: np.ndarray, share_of_height: float) -> np.ndarray:
        homography = window @ camera.homography(share_of_height * block.thickness_mm) @ placed
        return cv2.warpPerspective(picture, homography, tuple((_OVERSAMPLING * (high - low)).tolist()))

    def cover(picture: np.ndarray) -> np.ndarray:
        return (reduced(picture, _OVERSAMPLING) / np.float32(255))[..., None]

    def spot_distances(spot: Spot) -> np.ndarray:
        along = ((np.arange(len(section)) - middle) / per_cell + block.grid / 2).astype(np.float32)
        return np.hypot(along - spot[0], along[:, None] - spot[1]) / spot[2]

    face = body = seen(section, 1)
    layers = min(_MOST_LAYERS, math.ceil(np.abs(top - foot).max() / 3))
    for layer in range(layers):
        body = np.maximum(body, seen(section, layer / layers))
    view = light[low[1] : high[1], low[0] : high[0]]
    of_top, of_wall = np.array([lighting.top, lighting.wall], np.float32)
    for spot in specimen.blind:
        view += 0.6 * cover(seen(255 * (spot_distances(spot) < 1).view(np.uint8), 0)) * (of_top - view)
    view += cover(body) * (of_wall - view) + cover(face) * (of_top - of_wall)
    for spot in specimen.glare:
        view += 3 * cover(seen((255 * np.exp(-2 * spot_distances(spot) ** 2)).astype(np.uint8), 1))


def _section(specimen: Specimen, per_cell: int) -> np.ndarray:
    """The block from above, 255 for solid. Edges run between the cells' pixel centres, without their steps."""
    block, side = specimen.block, specimen.cells.shape[-1]
    lattice = specimen.cells.reshape(block.grid, block.grid, side, side).swapaxes(1, 2).reshape(block.grid * side, -1)
    smooth = cv2.resize(255 * lattice.astype(np.uint8), (block.grid * per_cell,) * 2, interpolation=cv2.INTER_LINEAR)
    frame = round(block.frame_mm / block.cell_mm * per_cell)
    section = np.pad(255 * (smooth > 127).view(np.uint8), frame, constant_values=255)
    if specimen.marked:
        left, floor, right, _ = (round(each / block.side_mm * len(section)) for each in block.notch)
        section[: len(section) - floor, left:right] = 0
    return section
