"""Rendered photos of printed blocks, and a plain OpenCV pipeline that reads them."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import gust_train as gust
from gust_train.geometry.block import Block
from gust_train.imaging.camera import Camera
from gust_train.imaging.period import folded
from gust_train.imaging.rendering import Lighting, Specimen, render_photo, save_photo

SEED, DESIGNS = 7001, 20
BLOCK = Block(cell_mm=5)
SMALL = Camera(size=(2000, 1500), height_mm=900, field_mm=56, blur=1.3, noise=0.02, quality=85)


def printed(count: int, fineness: int) -> tuple[gust.CellSet, list[np.ndarray]]:
    """The designs, and `count` blocks of them, from two printers in turn."""
    designs = gust.designs(DESIGNS, seed=SEED)
    fine, blocks = designs.resampled((64 * fineness,) * 2), []
    for number in range(count):
        process = ("resin", "filament")[(number + number // DESIGNS) % 2]
        blocks.append(
            gust.synthesize(fine.select(number % DESIGNS), process, 25, block_size=25, seed=number).fabricated
        )
    return replace(designs, cell_mm=BLOCK.cell_mm, thickness_mm=BLOCK.thickness_mm), blocks


def photograph(cells: np.ndarray, camera: Camera, lighting: Lighting, path: Path, number: int) -> None:
    rng = np.random.default_rng([SEED, number])
    # A wide view is aimed to one side, so that the block is seen in perspective from straight above it.
    aim = rng.uniform(-2, 2, 2) + ((86, 0) if camera.field_mm > 200 else 0)
    camera = replace(camera, aim_mm=tuple(aim), tilt=tuple(rng.uniform(-0.25, 0.25, 2)))
    specimen = Specimen(cells, BLOCK, turn=rng.uniform(0, 360))
    save_photo(render_photo([specimen], camera, lighting, number), path, camera)


def plain_cells(path: Path, dark: bool, true: np.ndarray) -> np.ndarray:
    """Otsu's threshold, the largest shape's rectangle, and a crop. It is told the frame, polarity and best turn."""
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    solid = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU | (cv2.THRESH_BINARY_INV if dark else cv2.THRESH_BINARY))[1]
    shapes = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    corners = cv2.boxPoints(cv2.minAreaRect(max(shapes, key=cv2.contourArea)))
    frame = 64 * BLOCK.frame_mm / BLOCK.cell_mm
    square = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * (320 + 2 * frame) - frame - 0.5
    lattice = cv2.warpPerspective(solid, cv2.getPerspectiveTransform(corners, square), (320, 320)) > 127
    return max(
        (folded(np.rot90(lattice, turn), 5)[1:-1, 1:-1] for turn in range(4)), key=lambda cells: np.mean(cells == true)
    )


def overlap(found: np.ndarray, true: np.ndarray) -> float:
    """Intersection over union, as the mean over cells."""
    return ((found & true).sum(axis=(-2, -1)) / (found | true).sum(axis=(-2, -1))).mean()
