"""A trained denoiser, with its law of sketches if it has one, as a model."""

from functools import partial

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.denoiser import Denoiser, Trim
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.sampling import sample_cells
from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.sketch import PREFIX, SketchLaw
from gust_train.diffusion.tiling import WINDOW, draw_in_windows
from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import ModelCard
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
        draw = partial(self._draw_whole, design=design, periodic=designs.periodic)
        if designs.periodic or max(designs.shape) <= WINDOW:
            return draw(designs.nominal, streams)
        return draw_in_windows(draw, designs.nominal, streams)

    def _draw_whole(self, designs: np.ndarray, streams: Streams, *, design: np.ndarray, periodic: bool) -> np.ndarray:
        (height, width), stride = designs.shape[1:], self.denoiser.architecture.stride
        canvas = Canvas.around(designs, self.device, periodic=periodic)
        padding = (0, -width % stride, 0, -height % stride)
        canvas = canvas.holding(functional.pad(canvas.field, padding, mode="replicate"))
        chosen = torch.from_numpy(design)
        canvas = canvas[chosen] if self.sketch is None else self.sketch.draw(canvas, chosen, streams)
        cells = sample_cells(self.denoiser, canvas, streams, self.evaluations, self.trim)
        return cells[:, :height, :width].to(torch.uint8).cpu().numpy()
