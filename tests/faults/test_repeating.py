"""What the same command gives again, and what another must not take over."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gust_train as gust


class PowerCutError(Exception):
    pass


def test_a_seed_gives_the_same_file_in_another_process_and_the_same_cells_in_other_batches(run, forked):
    gust.write_cellset(gust.designs(2, seed=9), "designs.npz")
    command = "sample prior designs.npz --seed 5 -n {} --out {}"
    forked(command.format(3, "there.npz")).ended()
    for count, out in ((3, "here.npz"), (21, "many.npz")):
        run(*command.format(count, out).split())
    assert Path("here.npz").read_bytes() == Path("there.npz").read_bytes()
    few, many = gust.read_cells("here.npz"), gust.read_cells("many.npz")
    for design in range(2):
        assert np.mean(few.cells_of(design) != many.cells_of(design)[:3]) <= 0.001
        assert np.mean(few.cells_of(design) != many.cells_of(design)[3:6]) > 0.005


def test_only_the_same_data_and_settings_take_up_a_run(printed, small_model):
    cells = gust.CellSet(printed.nominal[0], printed.cells_of(0)[:2])
    speckled = cells.fabricated.copy()
    speckled[0, 0, 0] ^= 1

    def stop(folder):
        raise PowerCutError(json.loads((folder / "run.json").read_bytes())["id"])

    def run_of(cells=cells, job=None, **changes):
        job = replace(gust.Job(steps=4, batch=2, workspace="runs", on_record=stop), **job or {})
        with pytest.raises(PowerCutError) as stopped:
            gust.finetune(cells, **{"printer": "P", "resin": "R", "resolution": 32, "folds": 0} | changes, job=job)
        return str(stopped.value)

    jobs = [{"steps": 5}, {"steps": None, "minutes": 1}, {"batch": 3}, {"learning_rate": 0.5}, {"seed": 1}]
    others = [{"freeze": "lora"}, {"resolution": 64}, {"start": small_model}, {"resin": "S"}]
    others += [{"cells": replace(cells, fabricated=speckled)}, *({"job": job} for job in jobs)]
    runs = [run_of(), *(run_of(**changes) for changes in others)]
    assert len(set(runs)) == len(runs) and run_of() == runs[0]
