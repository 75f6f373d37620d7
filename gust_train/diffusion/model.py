"""A trained denoiser, with its law of distortions if it has one, as a model."""

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.distortion import DistortionLaw, distorted
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.sampling import Trim, sample_cells
from gust_train.diffusion.settings import Architecture
from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import ModelCard
from gust_train.models.model import Model
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

KIND = "diffusion"
MOST_EVALUATIONS = 1000
LARGEST_TILE = 512


class DiffusionModel(Model):
    def __init__(self, card: ModelCard, denoiser: Denoiser, distortion: DistortionLaw | None = None) -> None:
        super().__init__(card, next(denoiser.parameters()).device)
        self.denoiser, self.distortion = denoiser, distortion
        self.trim = TypeAdapter(Trim).validate_python(card.sampler.get("trim", {}))
        self.evaluations = int(card.sampler["evaluations"])
        if not 2 <= self.evaluations <= MOST_EVALUATIONS:
            raise InputError(f"Asked for {self.evaluations} evaluations a sample. Give 2 to {MOST_EVALUATIONS}.")

    @classmethod
    def restore(cls, card: ModelCard, tensors: dict[str, Tensor], device: torch.device) -> "DiffusionModel":
        denoiser = build_denoiser(TypeAdapter(Architecture).validate_python(card.architecture))
        denoiser.load_state_dict({name: value for name, value in tensors.items() if not name.startswith("distortion.")})
        law = None
        if "distortion.mean" in tensors:
            law = DistortionLaw(tensors["distortion.mean"], tensors["distortion.factor"])
        return cls(card, denoiser.requires_grad_(False).to(device), law)

    def with_evaluations(self, evaluations: int) -> "DiffusionModel":
        card = self.card.model_copy(update={"sampler": self.card.sampler | {"evaluations": evaluations}})
        return DiffusionModel(card, self.denoiser, self.distortion)

    def tensors(self) -> dict[str, Tensor]:
        law = {} if self.distortion is None else vars(self.distortion)
        return self.denoiser.state_dict() | {f"distortion.{name}": value for name, value in law.items()}

    @torch.inference_mode()
    def draw(self, designs: CellSet, design: np.ndarray, streams: Streams) -> np.ndarray:
        (height, width), stride = designs.shape, self.denoiser.architecture.stride
        if max(height, width) > LARGEST_TILE:
            raise InputError(
                f"A tile of {height} × {width} pixels is over the limit of {LARGEST_TILE} a side. Cut it up."
            )
        canvas = Canvas.around(designs.nominal, self.device, periodic=designs.periodic)
        padding = (0, -width % stride, 0, -height % stride)
        canvas = canvas.holding(functional.pad(canvas.field, padding, mode="replicate"))
        canvas = canvas[torch.from_numpy(design)]
        if self.distortion is not None and designs.periodic:
            canvas = distorted(canvas, self.distortion.draw(streams))
        cells = sample_cells(self.denoiser, canvas, streams, self.evaluations, self.trim)
        return cells[:, :height, :width].to(torch.uint8).cpu().numpy()
