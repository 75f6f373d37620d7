"""A trained denoiser, with its law of sketches if it has one, as a model."""

from functools import partial

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.denoiser import Denoiser, Trim
from gust_train.diffusion.layouts import CoarseLayout, depths, narrowed
from gust_train.diffusion.logits import LogitDenoiser, design_channels
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.sampling import sample_cells
from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.sketch import PREFIX, SketchLaw
from gust_train.diffusion.tiling import PlacedStreams, blended
from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import LayoutFit, ModelCard
from gust_train.models.model import Model
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

KIND = "diffusion"
MOST_EVALUATIONS = 1000


class DiffusionModel(Model):
    def __init__(self, card: ModelCard, denoiser: Denoiser, sketch: SketchLaw | None = None) -> None:
        super().__init__(card, next(denoiser.parameters()).device)
        self.denoiser, self.sketch = denoiser, sketch
        self.trim = TypeAdapter(Trim).validate_python(card.sampler.get("trim", {}))
        self.evaluations = int(card.sampler["evaluations"])
        if not 2 <= self.evaluations <= MOST_EVALUATIONS:
            raise InputError(f"Asked for {self.evaluations} evaluations a sample. Give 2 to {MOST_EVALUATIONS}.")

    @classmethod
    def restore(cls, card: ModelCard, tensors: dict[str, Tensor], device: torch.device) -> "DiffusionModel":
        denoiser = build_denoiser(TypeAdapter(Architecture).validate_python(card.architecture))
        weights = {name: value for name, value in tensors.items() if not name.startswith(PREFIX)}
        denoiser.load_state_dict(weights)
        law = SketchLaw.restore(tensors) if len(weights) < len(tensors) else None
        return cls(card, denoiser.requires_grad_(False).to(device), law)

    def with_evaluations(self, evaluations: int) -> "DiffusionModel":
        card = self.card.model_copy(update={"sampler": self.card.sampler | {"evaluations": evaluations}})
        return DiffusionModel(card, self.denoiser, self.sketch)

    def tensors(self) -> dict[str, Tensor]:
        return self.denoiser.state_dict() | ({} if self.sketch is None else self.sketch.tensors())

    @torch.inference_mode()
    def draw(self, designs: CellSet, design: np.ndarray, streams: Streams) -> np.ndarray:
        if designs.periodic:
            canvas = self._padded(Canvas.around(designs.nominal, self.device))
            chosen = torch.from_numpy(design)
            canvas = canvas[chosen] if self.sketch is None else self.sketch.draw(canvas, chosen, streams)
            cells = sample_cells(self.denoiser, canvas, streams, self.evaluations, self.trim)
            return cells[:, : designs.shape[0], : designs.shape[1]].to(torch.uint8).cpu().numpy()
        made = np.empty((len(design), *designs.shape), np.uint8)
        for index in np.unique(design):
            layout, own = self._coarse(designs, index), np.flatnonzero(design == index)
            window = partial(self._depths, layout, streams.keys[torch.from_numpy(own)])
            for number, field in zip(own, blended(window, len(own), layout.shape), strict=True):
                for rows, strip in layout.enlarged(field):
                    made[number, rows] = strip > 0
        return made

    @torch.inference_mode()
    def chances(self, design: CellSet, count: int, seed: int) -> np.ndarray:
        """A layout is not distorted at random, so there a network of logits gives them without any sample."""
        if design.periodic or not isinstance(self.denoiser, LogitDenoiser):
            return super().chances(design, count, seed)
        layout, chances = self._coarse(design, 0), np.empty(design.shape, np.float32)
        (field,) = blended(partial(self._log_odds, self.denoiser, layout), 1, layout.shape)
        for rows, strip in layout.enlarged(field):
            chances[rows] = torch.from_numpy(strip).sigmoid().numpy()
        return chances

    def _coarse(self, layouts: CellSet, index: int) -> CoarseLayout:
        fit = self.card.layout or LayoutFit(factor=1, ends=False)
        ends = [fit.ends] * 4 if layouts.ends is None else layouts.ends[index]
        return CoarseLayout(layouts.nominal[index], fit.factor, ends)

    def _depths(self, layout: CoarseLayout, keys: Tensor, rows: range, columns: range) -> np.ndarray:
        sketches = self._sketch_of(layout, rows, columns)[torch.zeros_like(keys)]
        streams = PlacedStreams(keys, rows.start, columns.start)
        cells = sample_cells(self.denoiser, sketches, streams, self.evaluations, self.trim)
        return depths(cells, sketches.window(sketches.field), layout.factor)[:, : len(rows), : len(columns)]

    def _log_odds(self, denoiser: LogitDenoiser, layout: CoarseLayout, rows: range, columns: range) -> np.ndarray:
        context = denoiser.expect(design_channels(self._sketch_of(layout, rows, columns))).context
        return 2 * context[:, : len(rows), : len(columns)].cpu().numpy()

    def _sketch_of(self, layout: CoarseLayout, rows: range, columns: range) -> Canvas:
        """Of the window, widened to a size that the network takes."""
        stride = self.denoiser.architecture.stride
        rows, columns = (range(each.start, each.stop + -len(each) % stride) for each in (rows, columns))
        canvas = layout.canvas(rows, columns, self.device)
        return narrowed(canvas if self.sketch is None else self.sketch.of_layout(canvas))

    def _padded(self, canvas: Canvas) -> Canvas:
        (height, width), stride = canvas.shape, self.denoiser.architecture.stride
        return canvas.holding(functional.pad(canvas.field, (0, -width % stride, 0, -height % stride), mode="replicate"))
