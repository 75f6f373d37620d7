"""A simulated print run: blocks from `plate`, a simulated printer and camera, and cells from `segment`."""

from pathlib import Path
from typing import Any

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


def print_and_photograph(designs: CellSet, process: str, copies: int, folder: Path, job: Job) -> CellSet:
    """Leaves `blocks`, `photos`, and `cells.npz` with its review in the folder."""
    blocks, photos = folder / "blocks", folder / "photos"
    order = prepare_order(
        designs, Block.of(designs), _PLATE, copies=copies, min_feature_mm=0, choose=None, seed=job.seed
    )
    write_order_folder(order, blocks, job.progress)
    photos.mkdir()
    photograph(print_blocks(designs, process, copies, job), photos, job)
    return segment([photos], blocks, folder / "cells.npz", progress=job.progress)[0].cells


def print_blocks(designs: CellSet, process: str | dict[str, Any], copies: int, job: Job) -> CellSet:
    """All the cells of `copies` blocks of each design, block by block."""
    size = Block.of(designs).grid ** 2
    return synthesize(designs, process, copies * size, seed=job.seed, block_size=size, device=job.device)


def photograph(printed: CellSet, folder: Path, job: Job) -> int:
    """A photo of each block, turned at random. Returns how many."""
    block = Block.of(printed)
    camera = Camera(size=(1600, 1200), field_mm=2 * block.side_mm, blur=1)
    blocks = printed.fabricated.reshape(-1, block.grid**2, *printed.shape)
    turns = np.random.default_rng(job.seed).uniform(0, 360, len(blocks))
    for number, (cells, turn) in enumerate(zip(blocks, turns, strict=True), 1):
        photo = render_photo([Specimen(cells, block, turn=turn)], camera, seed=number)
        save_photo(photo, folder / f"block-{number:02}.jpg", camera)
        job.progress("Photographing", number, len(blocks))
    return len(blocks)
