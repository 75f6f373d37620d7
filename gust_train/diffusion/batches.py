"""Where training batches come from."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from gust_train.diffusion.denoiser import Batch
from gust_train.diffusion.distortion import distorted
from gust_train.diffusion.sketch import SketchLaw
from gust_train.geometry.cellset import CellSet
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.family import draw_codes, fabricate, partly_reshaped
from gust_train.synthesis.fields import per_cell
from gust_train.synthesis.library import Library

BatchSource = Callable[[Streams], Batch]
_PLAIN_SHARE = 0.15


class FreshCells:
    """A new cell of a new process for every sample, made on the training device."""

    def __init__(self, designs: int, resolution: int, seed: int, device: torch.device) -> None:
        self.library, self.resolution = Library(designs, seed, device), resolution

    def __call__(self, streams: Streams) -> Batch:
        designs = self.library.draw(streams.fork("design"), self.resolution)
        designs, codes = partly_reshaped(designs, draw_codes(streams.fork("process")), streams.fork("reshaping"))
        return Batch(designs, fabricate(designs, codes, streams.fork("cell")), codes)


class StoredCells:
    """Cells of a set, each beside its design. With `distortions` `(cells, draws, size)`, the design is bent to it."""

    def __init__(
        self, cells: CellSet, device: torch.device, sketch: SketchLaw | None = None, distortions: Tensor | None = None
    ) -> None:
        designs = Canvas.around(cells.nominal, device)
        self.designs = designs if sketch is None else sketch.reshaping.applied(designs)
        # What a warp pulls in from beyond the window is often missed, and the network would take it for a defect.
        self.border = 0 if sketch is None else min(int(1.5 * sketch.distortion.rms_displacement), min(cells.shape) // 6)
        self.design = torch.from_numpy(cells.design).to(device)
        self.cells = torch.from_numpy(cells.fabricated).to(device)
        self.distortions = None if distortions is None else distortions.to(device)

    def __call__(self, streams: Streams) -> Batch:
        return self.batch(streams.integers("cell", len(self.cells)), streams)

    def batch(self, chosen: Tensor, streams: Streams) -> Batch:
        designs = self.designs[self.design[chosen]]
        if self.distortions is not None:
            draw = streams.integers("draw", self.distortions.shape[1])
            designs = distorted(designs, self.distortions[chosen, draw])
        return Batch(designs, self.cells[chosen] > 0, border=self.border)


class StoredCrops(StoredCells):
    """Squares of tiles, each beside its own sketch."""

    def __init__(self, sketches: Canvas, cells: Tensor, device: torch.device) -> None:
        self.designs, self.cells = sketches.holding(sketches.field.to(device)), cells.to(device)
        self.design, self.border, self.distortions = torch.arange(len(cells), device=device), 0, None


def in_views(source: BatchSource, views: int) -> BatchSource:
    """The source's cells under flips and, from the fifth view, quarter turns.

    No printer need be symmetric. A turned cell is another printer's, so each view is labelled and gets a code of
    its own: the network learns from all of them what they share, and samples as the plain view.
    """

    def viewed(streams: Streams) -> Batch:
        batch = source(streams)
        chosen = streams.integers("view", views) * (streams.uniform("plain") > _PLAIN_SHARE)

        def turned(values: Tensor) -> Tensor:
            values = torch.where(per_cell(chosen & 1) > 0, values.flip(2), values)
            values = torch.where(per_cell(chosen & 2) > 0, values.flip(1), values)
            return torch.where(per_cell(chosen & 4) > 0, values.mT, values) if views > 4 else values

        designs = batch.designs.holding(turned(batch.designs.field))
        return replace(batch, designs=designs, cells=turned(batch.cells), views=chosen)

    return viewed if views > 1 else source
