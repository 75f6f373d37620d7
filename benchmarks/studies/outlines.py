"""How closely a section through a block's mesh gives back its design.

python -m benchmarks.studies.outlines [DESIGNS...]
"""

import argparse
from pathlib import Path

import numpy as np
import shapely
import trimesh

import gust_train as gust
from gust_train.geometry.block import Block
from gust_train.printing.meshes import extrude
from gust_train.printing.outlines import block_outline

SAMPLES = 5
BLOCK = Block(cell_mm=1, grid=3, frame_mm=1)


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / (first | second).sum() if (first | second).any() else 1.0


def measured(design: np.ndarray) -> tuple[float, ...]:
    """Overlap at centres, by majority and with the squares, and the error in volume fraction."""
    mesh = trimesh.Trimesh(*extrude(block_outline(design - 0.5, BLOCK), 2), process=False)
    segments = trimesh.intersections.mesh_plane(mesh, (0, 0, 1), (0, 0, 1))[..., :2].round(9)
    cell = shapely.build_area(shapely.multilinestrings(segments)) & shapely.box(2, 2, 3, 3)
    shapely.prepare(cell)
    side, solid = len(design), design > 0
    along = 2 + (np.arange(side * SAMPLES) + 0.5) / (side * SAMPLES)
    inside = shapely.contains_xy(cell, along[None], along[::-1, None]).reshape(side, SAMPLES, side, SAMPLES)
    return (
        overlap(inside[:, SAMPLES // 2, :, SAMPLES // 2], solid),
        overlap(inside.mean(axis=(1, 3)) > 0.5, solid),
        overlap(inside, solid[:, None, :, None]),
        abs(cell.area - solid.mean()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("designs", type=Path, nargs="*")
    sets = {path.parent.name or path.name: gust.read_designs(path) for path in parser.parse_args().designs}
    for name, designs in {"generated": gust.designs(100), **sets}.items():
        centres, majority, squares, error = np.array([measured(design) for design in designs.nominal]).T
        print(
            f"| {len(error)} {name} | {centres.min():.3f} | {majority.min():.3f} | "
            f"{squares.mean():.3f}, {squares.min():.3f} | {error.max():.4f} |"
        )


if __name__ == "__main__":
    main()
