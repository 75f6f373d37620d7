"""Write the files of a format's current version: `python -m tests.formats.make cellset|model`.

Run it once, when a version is raised. The files of a version that has been released never change.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

import gust_train as gust
from gust_train.diffusion.recipes import DEFAULT, PAPER
from gust_train.geometry.files import npz, write_cellset
from gust_train.models import card

from .answers import answers, contents, digests

HERE = Path(__file__).parent
_TINY = {"widths": (4, 6), "fold": 2, "attention_from": 1, "embedding": 4}


def printed():
    return replace(gust.synthesize(gust.designs(5, resolution=32, seed=3), "resin", 8, block_size=4), cell_mm=4)


def tiles(count, seed):
    noise = np.random.default_rng(seed).normal(size=(count, 96, 96))
    layouts = gust.CellSet(ndimage.gaussian_filter(noise, (0, 7, 7)) > 0, periodic=False)
    return gust.synthesize(layouts, "resin", 2)


def write_cellsets(folder):
    cells = printed().select([0, 1])
    labels = {"build": ["Mai, été"] * 8 + ["Juin"] * 8, "source": [f"IMG {number}.jpg" for number in range(16)]}
    sizes = {"grid": 4, "frame_mm": 1.25, "thickness_mm": 2.5}
    sets = {
        "cells": replace(cells, name=["nid d'abeille", "格子"], **labels, **sizes),
        "designs": replace(cells.designs_only(), outline=cells.nominal - np.float32(0.25)),
        "tiles": replace(tiles(1, seed=0), ends=[[True, False, False, True]]),
    }
    for name, cellset in sets.items():
        write_cellset(cellset, folder / f"{name}.npz")
        assert contents(gust.read_cells(folder / f"{name}.npz")).keys() == contents(cellset).keys()
    (folder / "hashes.json").write_text(json.dumps({name: digests(each) for name, each in sets.items()}, indent=1))


def write_models(folder):
    cells, job = printed(), gust.Job(steps=40, batch=8, learning_rate=0.02)
    default = replace(DEFAULT, architecture=replace(DEFAULT.architecture, **_TINY), designs=16)
    paper = replace(PAPER, architecture=replace(PAPER.architecture, **_TINY, norm_groups=2, spade_hidden=2))
    prior = gust.pretrain(recipe=default, resolution=32, job=job)
    process = {"printer": "Imprimante à résine", "resin": "Grey", "setting": "50 µm", "start": prior, "job": job}
    models = {
        "finetuned": gust.finetune(cells, **process, freeze="lora:1", folds=2, resolution=32),
        "layout": gust.finetune(tiles(4, seed=0), **process),
        "paper": gust.pretrain(cells, recipe=replace(paper, evaluations=4), resolution=32, job=job),
        "grf": gust.baseline("grf", cells, folds=0, resolution=32),
        "morphology": gust.baseline("morphology", gust.synthesize(cells, "paper-target", 8), folds=0, resolution=32),
    }
    # Tiles as small as these are learned in their own pixels, which would leave coarser ones untested.
    models["layout"].card = models["layout"].card.model_copy(update={"layout": card.LayoutFit(factor=3, ends=True)})
    asked = {True: gust.designs(2, resolution=32, seed=8), False: tiles(1, seed=1).designs_only()}
    for name, model in models.items():
        model.save(folder / name)
        designs = asked[model.card.periodic]
        write_cellset(designs, folder / f"{name}.designs.npz")
        np.savez_compressed(folder / f"{name}.answers.npz", version=model.version(), **answers(model, designs))


FORMATS = {"cellset": (npz.FORMAT, write_cellsets), "model": (card.FORMAT, write_models)}

if __name__ == "__main__":
    version, write = FORMATS[sys.argv[1]]
    (place := HERE / f"{sys.argv[1]}-{version}").mkdir()
    write(place)
