"""Predictions for measured micrographs of free layouts that training never saw.

python -m benchmarks.studies.layouts FOLDER [--split test|tuning] [--seed 0] [--keep DIR] [--memory]

FOLDER holds the ten pairs NAME-layout.png and NAME-sem.png that docs/layouts.md describes.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import gust_train as gust
from benchmarks.tables import print_header, print_row
from gust_train.imaging.layouts.pairs import Pairing
from gust_train.imaging.layouts.segmentation import list_layouts, segment_micrographs
from gust_train.imaging.sources import list_sources

# Every third pair was set aside before any was tried. Settings were chosen on the other seven.
TEST = ("0.05_1", "0.08_1", "0.12_2")
FITTED, CHECKED = ("0.03_1", "0.07_1", "0.10_1", "0.13_1"), ("0.03_2", "0.07_2", "0.12_1")
SPLITS = {"test": (sorted(FITTED + CHECKED), TEST), "tuning": (FITTED, CHECKED)}
BINS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
SAMPLES, LEAST_PIECE = 4, 100


def paired(folder: Path, names: list[str]) -> Pairing:
    micrographs, layouts = (
        [folder / f"random_lpass_{name}-{kind}.png" for name in names] for kind in ("sem", "layout")
    )
    return segment_micrographs(list_sources(micrographs), list_layouts(layouts))


def pieces(solid: np.ndarray) -> int:
    return int(np.sum(np.bincount(ndimage.label(solid)[0].ravel())[1:] >= LEAST_PIECE))


def report_shapes(names: list[str], pairing: Pairing, model: gust.Model, seed: int, keep: Path) -> np.ndarray:
    """Scored on every pixel of the layout that the micrograph shows. Returns the sums for `report_calibration`."""
    print_header(
        "pair", "layout, % wrong", "likeliest", "ratio", "a sample", "two samples", "pieces: drawn", "made", "sampled"
    )
    rows, sums = [], np.zeros((3, len(BINS) + 1))
    for name, pair in zip(names, pairing.pairs, strict=True):
        found, layout = pair.registered, gust.CellSet(pair.layout.pixels, periodic=False)
        (chances,), samples = model.probabilities(layout), model.sample(layout, SAMPLES, seed=seed).fabricated
        assert found.drawn.shape == layout.shape

        def wrong(one: np.ndarray, other: np.ndarray, seen: np.ndarray = found.seen) -> float:
            return 100 * np.mean((one != other)[seen])

        rows.append(
            [
                wrong(found.drawn, found.made),
                wrong(chances > 0.5, found.made),
                np.mean([wrong(each, found.made) for each in samples]),
                np.mean([wrong(each, samples[number - 1]) for number, each in enumerate(samples)]),
                pieces(found.drawn),
                pieces(found.made),
                np.mean([pieces(each) for each in samples]),
            ]
        )
        shape_row(name, *rows[-1])
        stated, bins = chances[found.seen], np.digitize(chances[found.seen], BINS)
        sums += [np.bincount(bins, each, len(BINS) + 1) for each in (None, stated, found.made[found.seen])]
        shapes = [[found.drawn + 2 * each for each in both] for both in ((found.made, chances > 0.5), samples[:2])]
        picture = Image.fromarray(np.block(shapes).astype(np.uint8))
        picture.putpalette([255, 255, 255, 0, 114, 230, 235, 104, 24, 176, 184, 194])
        picture.save(keep / f"{name} made, likeliest and two samples.png")
    shape_row("mean", *np.mean(rows, axis=0))
    print()
    return sums


def shape_row(name: str, drawn: float, likeliest: float, *rest: float) -> None:
    shares, counts = (f"{each:.2f}" for each in rest[:2]), (f"{each:.0f}" for each in rest[2:])
    print_row(name, f"{drawn:.2f}", f"{likeliest:.2f}", f"{likeliest / drawn:.3f}", *shares, *counts)


def report_calibration(count: np.ndarray, stated: np.ndarray, solid: np.ndarray) -> None:
    print_header("probability", "pixels, %", "mean stated", "share solid")
    for low, high, *own in zip((0, *BINS), (*BINS, 1), count / count.sum(), stated / count, solid / count, strict=True):
        print_row(f"{low} to {high}", f"{100 * own[0]:.2f}", f"{own[1]:.4f}", f"{own[2]:.4f}")
    gaps = np.abs(stated - solid)
    print(f"\nMean gap: {gaps.sum() / count.sum():.4f}; from 0.01 to 0.99: {gaps[1:-1].sum() / count[1:-1].sum():.4f}")


def cost_of_sampling(folder: Path, layout: np.ndarray, repeats: int) -> tuple[float, float]:
    """CPU seconds and the process's peak MiB, for one sample of the layout repeated along both axes."""
    model, started = gust.load_model(folder), time.process_time()
    model.sample(gust.CellSet(np.tile(layout, (repeats, repeats)), periodic=False), 1)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the model, which is used again, and for pictures")
    parser.add_argument("--memory", action="store_true", help="measure only the cost of sampling large layouts")
    options = parser.parse_args()
    training, unseen = map(list, SPLITS[options.split])
    with tempfile.TemporaryDirectory() as scratch:
        keep = options.keep or Path(scratch)
        folder = keep / f"{options.split}-{options.seed}"
        if not folder.exists():
            started, tiles = time.process_time(), paired(options.folder, training)
            segmented = time.process_time()
            gust.finetune(tiles.cells, printer="e-beam", resin="silicon", job=gust.Job(seed=options.seed)).save(folder)
            print(
                f"{tiles.summary()}: {segmented - started:.0f} s; fine-tuning: {time.process_time() - segmented:.0f} s"
            )
        model, pairing = gust.load_model(folder), paired(options.folder, unseen)
        print(model.card.layout)
        if not options.memory:
            report_calibration(*report_shapes(unseen, pairing, model, options.seed, keep))
            return
        print_header("megapixels", "CPU seconds a sample", "peak MiB")
        layout = pairing.pairs[-1].layout.pixels
        for repeats in (1, 3):
            with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
                cost = pool.submit(cost_of_sampling, folder, layout, repeats).result()
            print_row(*(f"{each:.0f}" for each in (layout.size * repeats**2 / 1e6, *cost)))


if __name__ == "__main__":
    main()
