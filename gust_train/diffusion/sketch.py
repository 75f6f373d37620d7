"""A sketch is a design as the network sees it: reshaped as the process does on average, then distorted."""

from dataclasses import dataclass

from torch import Tensor

from gust_train.diffusion.distortion import DistortionLaw, distorted
from gust_train.diffusion.reshaping import Reshaping
from gust_train.models.folder import tensors_under
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

PREFIX = "sketch."


@dataclass(frozen=True)
class SketchLaw:
    reshaping: Reshaping
    distortion: DistortionLaw

    @classmethod
    def restore(cls, tensors: dict[str, Tensor]) -> "SketchLaw":
        reshaping, distortion = (tensors_under(f"{PREFIX}{part}.", tensors) for part in ("reshaping", "distortion"))
        return cls(Reshaping(**reshaping), DistortionLaw(**distortion))

    def draw(self, designs: Canvas, design: Tensor, streams: Streams) -> Canvas:
        """A sketch for each stream, of the unit cell that `design` names for it."""
        return distorted(self.reshaping.applied(designs)[design], self.distortion.draw(streams))

    def of_layout(self, layout: Canvas) -> Canvas:
        """A layout is not a cell, so of a cell's distortion it gets the mean growth alone."""
        reshaped = self.reshaping.applied(layout)
        return reshaped.holding(reshaped.field + self.distortion.mean[-1].item())

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{PREFIX}{part}.{name}": value for part, law in vars(self).items() for name, value in vars(law).items()
        }
