"""How often a model predicts the gross defect that strikes one cell in ten on the `mishaps` printer.

python -m benchmarks.studies.rare_defects [--seeds 4]
"""

import argparse

import numpy as np

import gust_train as gust
from benchmarks.tables import print_header, print_row
from benchmarks.trials import training_cells, true_cells, unseen_designs
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.distance import signed_distance

SAMPLES = 128
# The printer's ordinary scatter stays within this many pixels of the design's edge.
SCATTER, LEAST_PIXELS = 1.6, 8


def percent_struck(cells: CellSet) -> float:
    far = np.abs(signed_distance(cells.nominal)) > SCATTER
    wrong = (cells.fabricated != cells.nominal[cells.design]) & far[cells.design]
    return 100 * np.mean(wrong.sum((1, 2)) >= LEAST_PIXELS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=4, help="print runs of 15 designs x 64 cells")
    options = parser.parse_args()
    true, rows = percent_struck(true_cells(unseen_designs(), "mishaps")), []
    print_header("seed", "training cells, %", "samples of unseen designs, %", "their true cells, %")
    for seed in range(options.seeds):
        cells = training_cells("mishaps", "15x64", seed)
        model = gust.finetune(cells, printer="simulated", resin="mishaps", folds=0, job=gust.Job(seed=seed))
        rows.append([percent_struck(each) for each in (cells, gust.sample(model, unseen_designs(), SAMPLES))])
        print_row(str(seed), *rows[-1], true)
    print_row("mean", *np.mean(rows, axis=0), true)


if __name__ == "__main__":
    main()
