"""Accuracy and speed of `gust segment` on rendered photos, beside a plain OpenCV pipeline.

python benchmarks/photos.py accuracy [--photos 12]
python benchmarks/photos.py speed [--photos 180] [--folder DIR]

Rendering takes longer than reading. With --folder, the photos are kept and used again.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import gust_train as gust
from gust_train.geometry.block import Block
from gust_train.imaging.camera import Camera
from gust_train.imaging.period import folded
from gust_train.imaging.rendering import FRONT_LIT, LIGHT_TABLE, Lighting, Specimen, render_photo, save_photo

GUST = Path(sys.executable).with_name("gust")
SEED, DESIGNS = 7001, 20
BLOCK = Block(cell_mm=5)
SMALL = Camera(size=(2000, 1500), height_mm=900, field_mm=56, blur=1.3, noise=0.02, quality=85)
# Each row: the camera, the lighting, and how many times finer than the output the printed cells are.
CONDITIONS = {
    "light table": (SMALL, LIGHT_TABLE, 1),
    "front-lit": (SMALL, FRONT_LIT, 1),
    "oblique by 7°, over the block": (
        replace(SMALL, height_mm=700, field_mm=260, size=(4000, 3000), blur=0.7),
        LIGHT_TABLE,
        1,
    ),
    "strong lens, vignetting, noise, JPEG 60": (
        replace(SMALL, lens=0.1, vignetting=0.6, noise=0.05, quality=60),
        LIGHT_TABLE,
        1,
    ),
    "1,000 × 750 pixels": (replace(SMALL, size=(1000, 750), blur=0.8), LIGHT_TABLE, 1),
    "edges between pixels, light table": (SMALL, LIGHT_TABLE, 3),
    "edges between pixels, front-lit": (SMALL, FRONT_LIT, 3),
}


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


def scores(pairs: list[tuple[np.ndarray, np.ndarray]]) -> str:
    """Mean overlap, that of the worst block, and the bias of the volume fraction."""
    overlaps = [((found & true).sum(axis=(-2, -1)) / (found | true).sum(axis=(-2, -1))).mean() for found, true in pairs]
    bias = np.mean([found.mean() - true.mean() for found, true in pairs])
    return f"{np.mean(overlaps):.4f} | {min(overlaps):.4f} | {bias:+.4f}"


def accuracy(count: int, folder: Path) -> None:
    print("| photos | cells kept | overlap | worst block | bias | plain: overlap | worst block | bias |")
    print("| --- " * 8 + "|")
    for name, (camera, lighting, fineness) in CONDITIONS.items():
        designs, blocks = printed(count, fineness)
        ours, plain, path = [], [], folder / "photo.jpg"
        for number, cells in enumerate(blocks):
            photograph(cells, camera, lighting, path, number)
            centres = slice(fineness // 2, None, fineness)
            true = cells[:, centres, centres].reshape(5, 5, 64, 64)
            plain.append((plain_cells(path, lighting is LIGHT_TABLE, true[1:-1, 1:-1]), true[1:-1, 1:-1]))
            try:
                ((_, _, reading),) = gust.segment(path, designs).counted()
            except gust.InputError as error:
                print(f"{name}, photo {number}: {error}", file=sys.stderr)
                continue
            if reading.design == number % DESIGNS:
                ours.append((reading.cells[reading.kept], true[reading.kept]))
        kept = sum(len(found) for found, _ in ours)
        print(f"| {name} | {kept} of {9 * count} | {scores(ours)} | {scores(plain)} |", flush=True)


def speed(count: int, folder: Path) -> None:
    designs, blocks = printed(count, 1)
    gust.write_cellset(designs, folder / "designs.npz")
    paths = [folder / f"{number:03}.jpg" for number in range(count)]
    for number, (cells, path) in enumerate(zip(blocks, paths, strict=True)):
        if not path.exists():
            photograph(cells, Camera(), FRONT_LIT if number % 4 == 3 else LIGHT_TABLE, path, number)
    # A child's peak memory starts from its parent's, so a bare interpreter stands between this one and the command.
    between = "import os, sys; print(*os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2][:3])"
    command = [GUST, "segment", *paths, "--designs", folder / "designs.npz", "--out", folder / "cells.npz"]
    start = time.perf_counter()
    *said, usage = subprocess.check_output([sys.executable, "-c", between, *command], text=True).splitlines()
    wall, (user, system, peak_kib) = time.perf_counter() - start, map(float, usage.split())
    print(*said, sep="\n")
    print(
        f"{count} photos of 12 megapixels on {len(os.sched_getaffinity(0))} cores: {wall:.1f} s, "
        f"{(user + system) / count:.2f} CPU-s a photo with start-up, {peak_kib * 1024 / 1e9:.2f} GB"
    )
    cells = gust.read_cells(folder / "cells.npz")
    pairs = [
        (cells.fabricated[cells.source == path.name], true.reshape(5, 5, 64, 64)[1:-1, 1:-1].reshape(9, 64, 64))
        for path, true in zip(paths, blocks, strict=True)
    ]
    whole = [(found, true) for found, true in pairs if len(found) == len(true)]
    print(f"{len(whole)} blocks gave all inner cells. Overlap | worst block | bias: {scores(whole)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["accuracy", "speed"])
    parser.add_argument("--photos", type=int)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        place = arguments.folder or Path(scratch)
        place.mkdir(parents=True, exist_ok=True)
        if arguments.measure == "accuracy":
            accuracy(arguments.photos or 12, place)
        else:
            speed(arguments.photos or 180, place)
