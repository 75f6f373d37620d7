"""`gust segment`, on rendered photos and on a rendered micrograph."""

import runpy
from functools import partial

import numpy as np
from PIL import Image

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.photographs import SEED, SMALL, overlap, photograph, plain_cells, printed
from benchmarks.speed.commands import Baseline, start_commands, time_job
from benchmarks.speed.inputs import KEPT
from benchmarks.timing import ROOT
from gust_train.imaging.camera import Camera
from gust_train.imaging.rendering import FRONT_LIT, LIGHT_TABLE

_MOST_FOR_A_FUNCTION = 12


def time_photos(count: int, camera: Camera) -> None:
    designs, blocks = printed(count, 1)
    gust.write_cellset(designs, "designs.npz")
    KEPT.mkdir(exist_ok=True)
    paths = [KEPT / f"photo-{number:03}.jpg" for number in range(count)]
    lightings = [FRONT_LIT if number % 4 == 3 else LIGHT_TABLE for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            photograph(blocks[number], camera, lightings[number], path, number)
    inner = np.reshape(blocks, (count, 5, 5, 64, 64))[:, 1:-1, 1:-1]

    def score(_: str) -> str:
        cells = gust.read_cells("cells.npz")
        found = [cells.fabricated[cells.source == path.name] for path in paths]
        whole = [
            overlap(own.reshape(true.shape), true) for own, true in zip(found, inner, strict=True) if len(own) == 9
        ]
        return f"overlap {np.mean(whole):.4f}, {len(whole)} of {count} blocks whole"

    def plain() -> np.ndarray:
        return np.array(list(map(plain_cells, paths, (each is LIGHT_TABLE for each in lightings), inner)))

    time_job(
        f"`segment`, {count} × {camera.size[0] * camera.size[1] / 1e6:.0f} megapixels",
        f"segment {' '.join(map(str, paths))} --designs designs.npz --out cells.npz",
        score,
        partial(gust.segment, paths, designs, report="own.html") if count <= _MOST_FOR_A_FUNCTION else None,
        Baseline("OpenCV", plain, lambda found: f"overlap {overlap(found, inner):.4f}"),
        warm_up=count == 1,
    )


def time_micrograph(side: int) -> None:
    microscope = runpy.run_path(str(ROOT / "tests" / "imaging" / "microscope.py"))
    layout, size = microscope["random_layout"](SEED, (side, side), blur=14), (3 * side // 4,) * 2
    made = microscope["etched"](layout, 0.68, 8)
    picture = microscope["micrograph"](made, microscope["view"](layout, size, 0.75), size, bar=30)
    Image.fromarray(255 * layout).save("layout.png")
    Image.fromarray(picture).save("micrograph.png")
    function = partial(gust.segment_layouts, picture, layout, report="own.html")

    def score(_: str) -> str:
        found = function().pairs[0].registered
        true = made[
            tuple(slice(start, start + size) for start, size in zip(found.corner, found.made.shape, strict=True))
        ]
        return f"{np.mean((found.made != true)[found.seen]):.2%} of the function's pixels wrong"

    command = "segment micrograph.png --layouts layout.png --out tiles.npz"
    time_job(f"`segment --layouts`, {side:,} pixels a side", command, score, function, warm_up=side < 1000)


def run(bench: Bench) -> None:
    start_commands(
        "Photos are rendered, each of one block, and overlap is intersection over union with the true cells. The "
        "baseline is Otsu's threshold, the largest shape's rectangle and a crop, on one core. It is told the frame, "
        "the polarity and the turn, recognises no design and writes no review."
    )
    for count in bench.sized((1, bench.options.photos), (1,)):
        time_photos(count, bench.sized(Camera(), SMALL))
    for side in bench.sized((512, 2048), (512,)):
        time_micrograph(side)
