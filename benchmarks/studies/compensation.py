"""Compensate designs with a fine-tuned model, and print them on the true simulated process.

python -m benchmarks.studies.compensation PROCESS ... [--outlines] [--keep DIR]
"""

import argparse
import time
from pathlib import Path

import numpy as np

import gust_train as gust
from benchmarks.tables import print_header, print_row
from benchmarks.trials import default_model, fabricate, unseen_designs
from gust_train.mechanics.edges import match_edges
from gust_train.robust.redesign.compensation import stiffness_error
from gust_train.robust.redesign.fields import finer

DESIGNS, CELLS = 6, 192


def errors(drawn: np.ndarray, process: str, design: np.ndarray, wanted: dict[str, float]) -> tuple[float, float]:
    """In percent: of the true cells' mean stiffness, and of their pixels."""
    cells = fabricate(gust.CellSet(drawn), process, CELLS, seed=1000, block_size=1).resampled(design.shape).fabricated
    made = gust.homogenize(match_edges(cells, design))
    return 100 * stiffness_error(made, wanted), 100 * np.mean(cells != design)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("processes", nargs="+")
    parser.add_argument("--outlines", action="store_true", help="also print the outlines, at four times the pixels")
    parser.add_argument("--keep", type=Path, help="a folder in which models are kept, and found again")
    options = parser.parse_args()
    print_header("process", "printed", "stiffness, %", "after", "cut by", "least cut", "pixels, %", "after", "CPU s")
    for process in options.processes:
        model, started = default_model(options.keep, process), time.process_time()
        results = gust.compensate(model, unseen_designs().select(range(DESIGNS))).results
        seconds = (time.process_time() - started) / DESIGNS
        drawings = {"original": [result.original.design for result in results]}
        drawings["pixels"] = [result.redrawn.design for result in results]
        if options.outlines:
            drawings["outline"] = [finer(result.outline) > 0 for result in results]
        found = {
            name: np.array(
                [
                    errors(each, process, r.original.design, r.original.nominal)
                    for each, r in zip(drawn, results, strict=True)
                ]
            )
            for name, drawn in drawings.items()
        }
        before = found.pop("original")
        for name, after in found.items():
            (stiffness, pixels), (stiffness_after, pixels_after) = before.mean(0), after.mean(0)
            cuts = stiffness / stiffness_after, (before / after)[:, 0].min()
            print_row(process, name, stiffness, stiffness_after, *cuts, pixels, pixels_after, seconds)


if __name__ == "__main__":
    main()
