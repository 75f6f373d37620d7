"""A printed block: a grid of cells in a frame, with a notch that shows which way is up.

Lengths are millimetres from the block's lower left corner, with x to the right and y up, seen from above.
"""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import MOST_MM, CellSet

MAX_GRID = 50
LEAST_MM = 0.001

# On no axis or diagonal of the square, so each of its eight turns and mirror images puts the notch elsewhere.
_NOTCH_FROM, _NOTCH_TO = 0.15, 0.27
_NOTCH_DEPTH = 0.5


class Rectangle(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


@dataclass(frozen=True)
class Block:
    cell_mm: float
    grid: int = 5
    frame_mm: float = 1.5
    thickness_mm: float = 2.0

    def __post_init__(self) -> None:
        check_count("--grid", self.grid, MAX_GRID)
        check_length("--cell-mm", self.cell_mm)
        check_length("--frame-mm", self.frame_mm)
        check_length("--thickness-mm", self.thickness_mm)

    @classmethod
    def of(cls, designs: CellSet, **given: float | None) -> "Block":
        """Each size as given, else as the set of designs has it, else the default."""
        sizes: dict[str, Any] = {key: getattr(designs, key) for key in cls.__dataclass_fields__}
        sizes |= {key: value for key, value in given.items() if value is not None}
        if sizes["cell_mm"] is None:
            raise InputError("--cell-mm is missing, and the designs have no size. Give a cell's side in mm.")
        return cls(**{key: value for key, value in sizes.items() if value is not None})

    @property
    def side_mm(self) -> float:
        return self.grid * self.cell_mm + 2 * self.frame_mm

    @property
    def lattice(self) -> Rectangle:
        """The cells, without the frame."""
        far = self.side_mm - self.frame_mm
        return Rectangle(self.frame_mm, self.frame_mm, far, far)

    @property
    def notch(self) -> Rectangle:
        """Cut through the whole thickness, from the outer edge of the frame's top side, toward the left."""
        side = self.side_mm
        return Rectangle(_NOTCH_FROM * side, side - _NOTCH_DEPTH * self.frame_mm, _NOTCH_TO * side, side)

    def rim(self) -> np.ndarray:
        """`(8, 2)`: the corners of the outer edge, anticlockwise from the origin."""
        side, (left, floor, right, _) = self.side_mm, self.notch
        notch = [(right, side), (right, floor), (left, floor), (left, side)]
        return np.array([(0, 0), (side, 0), (side, side), *notch, (0, side)], float)


def check_length(option: str, value: float, least: float = LEAST_MM) -> None:
    if not isinstance(value, Real) or not least <= value <= MOST_MM:
        raise InputError(f"{option} is {value}. Give a length from {least:g} to {MOST_MM:,} mm.")


def check_count(option: str, value: int, most: int) -> None:
    if not isinstance(value, Integral) or not 1 <= value <= most:
        raise InputError(f"{option} is {value}. Give a whole number from 1 to {most:,}.")
