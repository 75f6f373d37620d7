"""What the training loop and a model need from either objective."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from torch import Tensor, nn

from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.specks import KINDS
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
    border: int = 0
    """Pixels along the window's border in which a design may not have been bent to its cell rightly."""
    place: tuple[int, int] | None = None
    """Of one thread's or device's share of a batch: the index of its first cell, and the size of the whole."""

    def __getitem__(self, part: slice) -> "Batch":
        codes, views = (None if each is None else each[part] for each in (self.codes, self.views))
        return replace(self, designs=self.designs[part], cells=self.cells[part], codes=codes, views=views)

    def trusted(self, values: Tensor) -> Tensor:
        return values[:, self.border : values.shape[1] - self.border, self.border : values.shape[2] - self.border]


@dataclass(frozen=True)
class Trim:
    """Corrections to sampling."""

    sharpness: float = 1.0
    """A factor on the network's log-odds along edges, once the signal is strong."""
    offset: float = 0.0
    """Growth of the design, in pixels."""
    kept_specks: tuple[float, ...] = (1.0,) * KINDS
    """The share that is kept of each kind of speck."""
    boldness: float = 1.0
    """A factor on what the noise adds to the log-odds while the signal is weak, which is when gross defects form."""


UNTRIMMED = Trim()


class Denoiser(nn.Module, ABC):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    @abstractmethod
    def loss(self, batch: Batch, streams: Streams) -> Tensor: ...

    @abstractmethod
    def sample(
        self, designs: Canvas, streams: Streams, evaluations: int, codes: Tensor | None = None, trim: Trim = UNTRIMMED
    ) -> Tensor:
        """One cell `(cells, H, W)` for each design and stream, true in solid. Only logits have codes and a trim."""
