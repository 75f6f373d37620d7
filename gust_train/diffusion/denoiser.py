"""What the training loop and a model need from either objective."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn

from gust_train.diffusion.settings import Architecture
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas


@dataclass(frozen=True)
class Batch:
    designs: Canvas
    cells: Tensor
    """`(cells, H, W)`, true in solid."""
    codes: Tensor | None = None
    """Each cell's process, where it is known."""
    views: Tensor | None = None
    """Each cell's flip or turn, where 0 is none."""


class Denoiser(nn.Module, ABC):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    @abstractmethod
    def loss(self, batch: Batch, streams: Streams) -> Tensor: ...

    @abstractmethod
    def sample(
        self, designs: Canvas, streams: Streams, evaluations: int, codes: Tensor | None = None, sharpness: float = 1.0
    ) -> Tensor:
        """One cell `(cells, H, W)` for each design and stream, true in solid. Only logits have codes and sharpness."""
