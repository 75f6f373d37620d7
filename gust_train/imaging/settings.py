"""What may be said about a batch of photos."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.block import check_length
from gust_train.geometry.cellset import CellSet

MAX_GRID = 20
LEAST_RESOLUTION, MAX_RESOLUTION = 16, 256


@dataclass(frozen=True)
class Settings:
    grid: int = 5
    resolution: int = 64
    cell_mm: float | None = None
    thickness_mm: float | None = None
    all_cells: bool = False
    max_wall: float = 0.5
    """In pixels of the output, as is `max_blur`."""
    max_blur: float = 1.5
    linear: bool = False
    build: str | None = None

    def __post_init__(self) -> None:
        counts = (
            ("--grid", self.grid, 2, MAX_GRID),
            ("--resolution", self.resolution, LEAST_RESOLUTION, MAX_RESOLUTION),
        )
        for option, count, least, most in counts:
            if not isinstance(count, Integral) or not least <= count <= most:
                raise InputError(f"{option} is {count}. Give a whole number from {least} to {most}.")
        for option, length in (("--cell-mm", self.cell_mm), ("--thickness-mm", self.thickness_mm)):
            if length is not None:
                check_length(option, length)
        for option, limit in (("--max-wall", self.max_wall), ("--max-blur", self.max_blur)):
            if not isinstance(limit, Real) or not limit > 0:
                raise InputError(f"{option} is {limit}. Give a positive number of pixels.")

    @classmethod
    def of(cls, designs: CellSet, earlier: CellSet | None = None, **given: Any) -> "Settings":
        """Each as given, else as the designs have it, else as the set that is added to, else the default."""
        known: dict[str, Any] = {} if earlier is None else {"resolution": earlier.shape[0]}
        for source in (earlier, designs):
            sizes = {key: getattr(source, key, None) for key in ("grid", "cell_mm", "thickness_mm")}
            known |= {key: value for key, value in sizes.items() if value is not None}
        return cls(**known | {key: value for key, value in given.items() if value is not None})

    @property
    def wanted(self) -> np.ndarray:
        """`(grid, grid)`: the cells to keep. A block of 2 × 2 has no inner ones, and gives all."""
        inner = np.pad(np.ones((self.grid - 2,) * 2, bool), 1)
        return inner | (self.all_cells or not inner.any())
