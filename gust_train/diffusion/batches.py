"""Where training batches come from."""

from collections.abc import Callable

import torch
from torch import Tensor

from gust_train.diffusion.denoiser import Batch
from gust_train.diffusion.distortion import distorted
from gust_train.geometry.cellset import CellSet
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.family import draw_codes, fabricate
from gust_train.synthesis.library import Library

BatchSource = Callable[[Streams], Batch]


class FreshCells:
    """A new cell of a new process for every sample, made on the training device."""

    def __init__(self, designs: int, resolution: int, seed: int, device: torch.device) -> None:
        self.library, self.resolution = Library(designs, seed, device), resolution

    def __call__(self, streams: Streams) -> Batch:
        designs = self.library.draw(streams.fork("design"), self.resolution)
        codes = draw_codes(streams.fork("process"))
        return Batch(designs, fabricate(designs, codes, streams.fork("cell")), codes)


class StoredCells:
    """Cells of a set, each beside its design. With `distortions` `(cells, draws, size)`, the design is bent to it."""

    def __init__(self, cells: CellSet, device: torch.device, distortions: Tensor | None = None) -> None:
        self.designs = Canvas.around(cells.nominal, device, periodic=cells.periodic)
        self.design = torch.from_numpy(cells.design).to(device)
        self.cells = torch.from_numpy(cells.fabricated).to(device)
        self.distortions = None if distortions is None else distortions.to(device)

    def __call__(self, streams: Streams) -> Batch:
        chosen = streams.integers("cell", len(self.cells))
        designs = self.designs[self.design[chosen]]
        if self.distortions is not None:
            draw = streams.integers("draw", self.distortions.shape[1])
            designs = distorted(designs, self.distortions[chosen, draw])
        return Batch(designs, self.cells[chosen] > 0)
