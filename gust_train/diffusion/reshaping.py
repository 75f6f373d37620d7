"""What a process does to a design on average, modelled apart from the network.

Stiffness feels a hundredth of a pixel, and a large network that has seen fifteen designs misplaces the edges of a
sixteenth by more. A function of a pixel's surroundings, with a few hundred weights, carries over far better. The
network is shown the reshaped design, and adds only what varies from cell to cell.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.surroundings import surroundings
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import redistanced

_BAND, _REACH, _BATCH_PIXELS = 1.0, 12, 1 << 16


def terms(features: Tensor, hidden: Tensor) -> Tensor:
    """The features, and then one layer of smooth functions of them."""
    return torch.cat([features, functional.silu(features @ hidden)], dim=-1)


def depth_and_steepness(terms: Tensor, readout: Tensor) -> tuple[Tensor, Tensor]:
    """Their product is the probit of the chance that a pixel is solid. Zero weights leave the edge where it is."""
    shift, log_steepness = (terms @ readout).unbind(-1)
    return 2 * terms[..., 0] + shift, log_steepness.clamp(-2, 3).exp()


@dataclass(frozen=True)
class Reshaping:
    hidden: Tensor
    """`(features, units)`."""
    readout: Tensor
    """`(features + units, 2)`."""
    scatter: Tensor
    """The usual standard deviation of an edge, in pixels, which turns probits into lengths."""

    def probits(self, field: Tensor) -> Tensor:
        hidden, readout = self.hidden.to(field), self.readout.to(field)
        parts = field.split(max(_BATCH_PIXELS // field[0].numel(), 1))
        return torch.cat(
            [torch.mul(*depth_and_steepness(terms(surroundings(part), hidden), readout)) for part in parts]
        )

    def applied(self, designs: Canvas) -> Canvas:
        """The field is flatter where the edge is less certain, so an even growth moves it further there."""
        if not designs.periodic:
            return designs.holding(self._as_distance(self.probits(designs.field)))
        probits = designs.repeating(self.probits(designs.window(designs.field))).field
        return designs.repeating(designs.window(self._as_distance(probits)))

    def _as_distance(self, probits: Tensor) -> Tensor:
        """Away from the edge the cells say nothing about the probits, so there the field is a plain distance."""
        level = self.scatter.item() * probits
        inside, outside = (redistanced(level - edge, _REACH) + edge for edge in (_BAND, -_BAND))
        return torch.where(level > _BAND, inside, torch.where(level < -_BAND, outside, level))
