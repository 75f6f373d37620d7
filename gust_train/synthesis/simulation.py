"""Running a process on a set of designs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gust_train.devices import choose_device
from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.progress import Progress, silent
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import MARGIN, Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.process import Process, load_process

# The inner 3 x 3 cells of a printed block of 5 x 5.
BLOCK_SIZE = 9
# On a CPU, batches that stay in the cache are fastest.
_BATCH_PIXELS = {"cpu": 1 << 19}


def synthesize(
    designs: CellSet,
    process: Process | str | Path | dict[str, Any],
    copies: int,
    *,
    seed: int = 0,
    block_size: int = BLOCK_SIZE,
    device: str | None = None,
    progress: Progress = silent,
) -> CellSet:
    """`copies` cells of each design, in blocks. A cell depends only on the seed, its design and its number."""
    if block_size < 1:
        raise InputError(f"Asked for blocks of {block_size} cells. Ask for 1 or more.")
    process = process if isinstance(process, Process) else load_process(process)
    place = choose_device(device)
    scale = min(designs.shape) / process.resolution if process.resolution and designs.periodic else 1.0
    margin = round(MARGIN * max(scale, 1))
    cells = designs.blank_cells(copies)
    design, number = np.divmod(np.arange(len(cells)), copies)
    hashes = designs.design_hashes()
    batch = max(_BATCH_PIXELS.get(place.type, 1 << 25) // (max(designs.shape) + 2 * margin) ** 2, 1)
    for start in range(0, len(cells), batch):
        chosen, within = np.unique(design[start : start + batch], return_inverse=True)
        canvas = Canvas.around(designs.nominal[chosen], place, periodic=designs.periodic, margin=margin)
        rows, numbers = (torch.from_numpy(values).to(place) for values in (within, number[start : start + batch]))
        own = Streams.named([hashes[index] for index in chosen], place).fork("synthesis", seed)[rows]
        draws = Draws(own.fork("cell").at(numbers), own.fork("block").at(numbers // block_size))
        cells[start : start + batch] = process.apply(canvas[rows], draws, scale).cells().cpu().numpy()
        progress("Simulating", start + len(rows), len(cells))
    block = design * -(-copies // block_size) + number // block_size
    return replace(designs.designs_only(), fabricated=cells, design=design, block=block)
