"""What became of each micrograph and its layout, and of the batch."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gust_train.geometry.cellset import CellSet
from gust_train.geometry.layouts import edge_error
from gust_train.imaging.layouts.frames import scale_of
from gust_train.imaging.layouts.registration import Registered
from gust_train.wording import quantity


class Layout(NamedTuple):
    name: str
    pixels: np.ndarray


@dataclass
class Pair:
    micrograph: str
    layout: Layout
    digest: str = ""
    preview: bytes = b""
    """The micrograph as a JPEG."""
    size: tuple[int, int] = (0, 0)
    """Its width and height."""
    registered: Registered | None = None
    measures: "Measures | None" = None
    tiles: list[tuple[int, int]] = field(default_factory=list)
    """The row and column of each in the registered arrays."""
    problem: str = ""

    @property
    def label(self) -> str:
        """The `block` of its tiles."""
        return f"micrograph-{self.digest}"


class Measures(NamedTuple):
    scale: float
    """The layout's pixels along one of the micrograph's."""
    degrees: float
    """How far the micrograph shows the layout turned clockwise."""
    mirrored: bool
    wrong: float
    """The share of the pixels in view that came out otherwise than drawn."""
    edge_error: float
    """Their area over the length of the layout's edge, in its pixels."""

    @classmethod
    def of(cls, pair: Registered) -> "Measures":
        (right, slant), (rise, down) = pair.matrix[:2, :2]
        side = np.sign(right * down - slant * rise)
        degrees = np.degrees(np.arctan2(side * rise - slant, side * right + down))
        wrong = np.count_nonzero((pair.drawn != pair.made) & pair.seen)
        error = edge_error(pair.drawn, pair.made, pair.seen)
        return cls(1 / scale_of(pair.matrix), float(degrees), bool(side < 0), float(wrong / pair.seen.sum()), error)


@dataclass(frozen=True)
class Pairing:
    cells: CellSet
    """The tiles, after those of any set that they were added to."""
    pairs: list[Pair]
    ends: bool
    """Whether the pattern was seen to end at the layouts' borders."""
    advice: list[str]

    @property
    def problems(self) -> list[str]:
        return problems_of(self.pairs)

    def summary(self) -> str:
        tiles, used = sum(len(pair.tiles) for pair in self.pairs), sum(bool(pair.tiles) for pair in self.pairs)
        side, sources = self.cells.shape[0], f"{used} of {len(self.pairs)} micrographs"
        return f"{quantity(tiles, 'tile')} of {side} × {side} pixels, from {sources}"


def problems_of(pairs: list[Pair]) -> list[str]:
    return [f"{pair.micrograph} with {pair.layout.name}: {pair.problem}" for pair in pairs if pair.problem]
