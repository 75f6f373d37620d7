"""The files that a page takes its reader to have, at a small size. Each is made in the current folder."""

from pathlib import Path

from PIL import Image

import gust_train as gust
from gust_train.models.card import ProcessName
from gust_train.steps.demo_prints import photograph, print_blocks

from ..imaging.microscope import etched, micrograph, random_layout, view

SIDE = 32
_FIELD = (180, 150)


def designs(seed=10):
    return gust.designs(1, resolution=SIDE, seed=seed)


def cell_set(name, model):
    gust.write_cellset(gust.synthesize(designs(seed=len(name)), "resin", 4), name)


def design_set(name, model):
    gust.write_cellset(designs(), name)


def design_image(name, model):
    Image.fromarray(255 * designs().nominal[0]).save(name)


def model_folder(name, model):
    model.save(name)


def blocks(name, model):
    gust.plate(designs(), cell_mm=5, out=name)


def champion(name, model):
    named = type(model)(
        model.card.model_copy(update={"process": ProcessName(printer="Form 3L", resin="Grey")}),
        model.denoiser,
        model.sketch,
    )
    named.save(name)
    gust.promote(name, force=True)


def micrographs(name, model):
    layout = random_layout(0, shape=(200, 240), blur=10)
    pictures = {
        "layouts/a.png": 255 * layout,
        "sem/a.tif": micrograph(etched(layout, 0.66, 6), view(layout, _FIELD, 0.75), _FIELD),
        "new.png": 255 * random_layout(1, shape=(100, 160), blur=14),
    }
    for file, pixels in pictures.items():
        Path(file).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(file)


def print_and_photograph(folder, plated):
    """What the reader does between `plate` and `segment`. Each folder holds other prints."""
    job = gust.Job(seed=len(folder))
    Path(folder).mkdir()
    photograph(print_blocks(gust.read_designs(plated), "resin", 1, job), Path(folder), job)


BELONGINGS = {
    "baselines.md": {"cells.npz": cell_set},
    "evaluation.md": {
        "cells.npz": cell_set,
        "new.npz": cell_set,
        "models/tuned": champion,
        "models/grf": model_folder,
    },
    "homogenization.md": {"cells.npz": cell_set},
    "layouts.md": {"sem": micrographs},
    "parts.md": {"model": model_folder, "designs.npz": design_set},
    "photos.md": {"blocks": blocks},
    "processes.md": {"designs.npz": design_set},
    "quantify.md": {"model": model_folder, "designs.npz": design_set},
    "redesign.md": {"model": model_folder, "designs.npz": design_set, "start.npz": design_set},
    "registry.md": {"cells.npz": cell_set, "new.npz": cell_set, "designs.npz": design_set},
    "sweeps.md": {"cells.npz": cell_set},
    "training.md": {"cells.npz": cell_set},
    "your-printer.md": {"new-design.png": design_image},
}
