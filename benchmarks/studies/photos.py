"""Accuracy of `gust segment` on rendered photos, beside a plain OpenCV pipeline.

python -m benchmarks.studies.photos [--photos 12]
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import gust_train as gust
from benchmarks.photographs import DESIGNS, SMALL, overlap, photograph, plain_cells, printed
from benchmarks.tables import print_header, print_row
from gust_train.imaging.rendering import FRONT_LIT, LIGHT_TABLE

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


def scores(pairs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[str, ...]:
    """Mean overlap, that of the worst block, and the bias of the volume fraction."""
    overlaps = [overlap(found, true) for found, true in pairs]
    bias = np.mean([found.mean() - true.mean() for found, true in pairs])
    return f"{np.mean(overlaps):.4f}", f"{min(overlaps):.4f}", f"{bias:+.4f}"


def accuracy(count: int, folder: Path) -> None:
    print_header("photos", "cells kept", "overlap", "worst block", "bias", "plain: overlap", "worst block", "bias")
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
        print_row(name, f"{kept} of {9 * count}", *scores(ours), *scores(plain))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", type=int, default=12)
    with tempfile.TemporaryDirectory() as scratch:
        accuracy(parser.parse_args().photos, Path(scratch))


if __name__ == "__main__":
    main()
