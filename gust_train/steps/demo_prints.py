"""The demo's print run: blocks from `plate`, a simulated printer and camera, and cells from `segment`."""

from pathlib import Path

import numpy as np

from gust_train.fitting.job import Job
from gust_train.geometry.block import Block
from gust_train.geometry.cellset import CellSet
from gust_train.imaging.camera import Camera
from gust_train.imaging.rendering import Specimen, render_photo, save_photo
from gust_train.printing.layout import Plate
from gust_train.printing.order import prepare_order
from gust_train.reports.printing import write_order_folder
from gust_train.steps.photos import segment
from gust_train.synthesis.simulation import synthesize

_PLATE = Plate(width_mm=200, depth_mm=200, gap_mm=3)
_CAMERA = Camera(size=(1600, 1200), field_mm=36, blur=1)


def print_and_photograph(designs: CellSet, process: str, copies: int, folder: Path, job: Job) -> CellSet:
    """Leaves `blocks`, `photos`, and `cells.npz` with its review in the folder."""
    block, blocks, photos = Block.of(designs), folder / "blocks", folder / "photos"
    order = prepare_order(designs, block, _PLATE, copies=copies, min_feature_mm=0, choose=None, seed=job.seed)
    write_order_folder(order, blocks, job.progress)
    size = block.grid**2
    made = synthesize(designs, process, copies * size, seed=job.seed, block_size=size, device=job.device)
    printed = made.fabricated.reshape(-1, size, *made.shape)
    turns = np.random.default_rng(job.seed).uniform(0, 360, len(printed))
    photos.mkdir()
    for number, (cells, turn) in enumerate(zip(printed, turns, strict=True), 1):
        photo = render_photo([Specimen(cells, block, turn=turn)], _CAMERA, seed=number)
        save_photo(photo, photos / f"block-{number:02}.jpg", _CAMERA)
        job.progress("Photographing", number, len(printed))
    return segment([photos], blocks, folder / "cells.npz", progress=job.progress)[0].cells
