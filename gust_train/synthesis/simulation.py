"""Running a process on a set of designs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gust_train.devices import choose_device
from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files.limits import MAX_CELLS
from gust_train.native.allocator import keep_freed_memory
from gust_train.progress import Progress, silent
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import MARGIN, Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.process import Process, load_process
from gust_train.threads import side_by_side

# The inner 3 x 3 cells of a printed block of 5 x 5.
BLOCK_SIZE = 9
# On a CPU, smaller batches spend their time in Python, and larger ones leave the cache.
_BATCH_PIXELS = {"cpu": 3 << 19}
# More threads than this would wait for the interpreter.
_BATCHES_TOGETHER = 8


@dataclass(frozen=True)
class Simulation:
    """`copies` cells of each design, in blocks. A cell depends only on the seed, its design and its number."""

    designs: CellSet
    process: Process
    copies: int
    seed: int = 0
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        self.designs.check_copies(self.copies, streamed=True)
        if not 1 <= self.block_size <= MAX_CELLS:
            raise InputError(f"Asked for blocks of {self.block_size} cells. Ask for 1 or more, up to {MAX_CELLS:,}.")

    def labels(self) -> dict[str, Any]:
        """Each cell's `design` and `block`."""
        design, number = np.divmod(np.arange(self.copies * len(self.designs.nominal)), self.copies)
        return {"design": design, "block": design * -(-self.copies // self.block_size) + number // self.block_size}

    def chunks(self, device: torch.device, progress: Progress = silent) -> Iterator[np.ndarray]:
        """The cells, design by design, a few at a time."""
        keep_freed_memory()
        designs, resolution = self.designs, self.process.resolution
        scale = min(designs.shape) / resolution if resolution and designs.periodic else 1.0
        margin, total = round(MARGIN * max(scale, 1)), self.copies * len(designs.nominal)
        streams = Streams.named(designs.design_hashes(), device).fork("synthesis", self.seed)
        batch = max(_BATCH_PIXELS.get(device.type, 1 << 25) // (max(designs.shape) + 2 * margin) ** 2, 1)

        def made(start: int) -> np.ndarray:
            end = min(start + batch, total)
            indices = torch.arange(start, end, device=device)
            design, number = indices // self.copies, indices % self.copies
            first, last, own = start // self.copies, (end - 1) // self.copies, streams[design]
            canvas = Canvas.around(designs.nominal[first : last + 1], device, periodic=designs.periodic, margin=margin)
            draws = Draws(own.fork("cell").at(number), own.fork("block").at(number // self.block_size))
            return self.process.apply(canvas.select(design - first), draws, scale).cells().cpu().numpy().view(np.uint8)

        # Batches of one large cell or layout go one at a time, which bounds the memory.
        together = batch * (_BATCHES_TOGETHER if device.type == "cpu" and batch > 1 else 1)
        for start in range(0, total, together):
            end = min(start + together, total)
            yield from side_by_side(made, range(start, end, batch))
            progress("Simulating", end, total)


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
    """All the cells of a `Simulation`, in memory."""
    process = process if isinstance(process, Process) else load_process(process)
    simulation, place = Simulation(designs, process, copies, seed, block_size), choose_device(device)
    cells, done = designs.blank_cells(copies), 0
    for chunk in simulation.chunks(place, progress):
        cells[done : done + len(chunk)] = chunk
        done += len(chunk)
    return replace(designs.designs_only(), fabricated=cells, **simulation.labels())
