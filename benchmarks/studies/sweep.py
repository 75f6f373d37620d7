"""Which freeze strategy wins on a simulated printer. Writes the sweep's model and report to a folder."""

import argparse
import tempfile
from pathlib import Path

import gust_train as gust
from gust_train.cli.console import shown_progress
from gust_train.evaluation.printers import HELD_OUT, PRINTERS, print_cells
from gust_train.fitting.trials import Search
from gust_train.models.card import ProcessName
from gust_train.steps.sweep import sweep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--process", default="scatter", choices=[name for name in PRINTERS if name not in HELD_OUT])
    parser.add_argument("--resolution", type=int, default=64)
    parser.add_argument("--copies", type=int, default=18)
    parser.add_argument("--trials", type=int)
    parser.add_argument("--steps", type=int)
    asked = parser.parse_args()
    cells = print_cells(gust.designs(15, resolution=asked.resolution, seed=11), asked.process, asked.copies)
    with tempfile.TemporaryDirectory() as folder, shown_progress() as progress:
        gust.write_cellset(cells, Path(folder, "cells.npz"))
        swept = sweep(
            Path(folder, "cells.npz"),
            asked.out,
            ProcessName(printer="simulated", resin=asked.process),
            search=Search(asked.trials),
            resolution=asked.resolution,
            job=gust.Job(steps=asked.steps, progress=progress),
            register=False,
        )
    print(swept.race.headline())
    for trial, gap in swept.race.gaps().items():
        print(f"{trial}: {gap} on {len(gap.by_design)} designs")


if __name__ == "__main__":
    main()
