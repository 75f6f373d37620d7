"""Dilation and erosion by a square kernel."""

from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, model_validator

from gust_train.baselines.parametric import ParametricModel
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import Record
from gust_train.randomness import Streams

PLACEMENTS = 4


class MorphologyLaw(Record):
    """Each kernel's side in pixels, and the share of cells that it makes. The other cells are the design itself."""

    dilation_size: int = Field(ge=1, le=1024)
    erosion_size: int = Field(ge=1, le=1024)
    dilation_share: float = Field(ge=0)
    erosion_share: float = Field(ge=0)

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.dilation_share + self.erosion_share > 1 + 1e-9:
            raise ValueError("the shares add up to more than 1")
        return self


def dilated(designs: np.ndarray, size: int, periodic: bool) -> np.ndarray:
    """`(designs, H, W)` to `(designs, PLACEMENTS, H, W)`. A strut gains `size - 1` pixels of width.

    An even kernel has no middle pixel, so it shifts a shape by half a pixel toward one of four corners.
    An odd kernel's four placements are the same.
    """
    reach, (height, width) = size // 2, designs.shape[1:]
    grown = np.pad(designs, ((0, 0), (reach, reach), (reach, reach)), "wrap" if periodic else "edge")
    for axis in (1, 2):
        grown = sliding_window_view(grown, size, axis).max(-1)
    starts = (0, 1 - size % 2)
    return np.stack([grown[:, top : top + height, left : left + width] for top in starts for left in starts], axis=1)


def eroded(designs: np.ndarray, size: int, periodic: bool) -> np.ndarray:
    """As `dilated`, but a strut loses the width."""
    return 1 - dilated(1 - designs, size, periodic)


def outcomes(designs: CellSet, dilation_size: int, erosion_size: int) -> np.ndarray:
    """`(designs, 3, PLACEMENTS, H, W)`: each design unchanged, dilated and eroded."""
    operations = ((dilated, 1), (dilated, dilation_size), (eroded, erosion_size))
    return np.stack([operate(designs.nominal, size, designs.periodic) for operate, size in operations], axis=1)


class MorphologyModel(ParametricModel[MorphologyLaw]):
    kind, law_type = "morphology", MorphologyLaw

    def draw(self, designs: CellSet, design: np.ndarray, streams: Streams) -> np.ndarray:
        law = self.law
        chance = streams.uniform("operation").cpu().numpy()
        operation = np.select([chance < law.dilation_share, chance < law.dilation_share + law.erosion_share], [1, 2])
        placement = streams.integers("placement", PLACEMENTS).cpu().numpy()
        return outcomes(designs, law.dilation_size, law.erosion_size)[design, operation, placement]
