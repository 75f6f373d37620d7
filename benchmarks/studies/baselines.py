"""Set the default beside the paper's recipe and the baselines, each fitted to the same 15 designs x 64 cells.

python -m benchmarks.studies.baselines PAPER_PRIOR [PROCESS ...] [--models default grf ...] [--keep DIR]
"""

import argparse
from functools import partial
from pathlib import Path

import gust_train as gust
from benchmarks.tables import print_header, print_row
from benchmarks.trials import (
    PAPER_EVALUATIONS,
    PAPER_JOB,
    PROCESSES,
    fabricate,
    kept,
    mean_scores,
    training_cells,
    true_cells,
    unseen_designs,
)

MODELS = ["floor", "default", "paper", "direct", "grf", "morphology"]
DESIGNS, SAMPLES = 8, 128


def fit(name: str, process: str, paper_prior: Path) -> gust.Model:
    cells = training_cells(process, "15x64")
    tune = partial(gust.finetune, cells, printer="simulated", resin=process, folds=0)
    if name == "paper":
        return tune(start=gust.load_model(paper_prior), job=PAPER_JOB).with_evaluations(PAPER_EVALUATIONS)
    return tune() if name == "default" else gust.baseline(name, cells, folds=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paper_prior", type=Path, help="the folder paper-prior that gust study --size laptop leaves")
    parser.add_argument("processes", nargs="*", default=PROCESSES)
    parser.add_argument("--models", nargs="+", default=MODELS, choices=MODELS)
    parser.add_argument("--keep", type=Path, help="a folder in which models are kept, and found again")
    options = parser.parse_args()
    designs = unseen_designs().select(range(DESIGNS))
    print_header("process", "model", "distance", "shape", "raw inside", "coverage")
    for process in options.processes:
        true = true_cells(designs, process)
        for name in options.models:
            if name == "floor":
                sampled = fabricate(designs, process, SAMPLES, seed=2000, block_size=1)
            else:
                model = kept(options.keep, f"{process}-15x64-{name}", partial(fit, name, process, options.paper_prior))
                sampled = gust.sample(model, designs, SAMPLES)
            print_row(process, name, *mean_scores(sampled, true).values())


if __name__ == "__main__":
    main()
