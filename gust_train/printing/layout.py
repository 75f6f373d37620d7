"""Where the blocks lie: scattered over the build plates, with the copies of a design far apart."""

import math
import re
from dataclasses import dataclass

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.block import check_length

_MOST_SWEEPS = 20


@dataclass(frozen=True)
class Plate:
    width_mm: float
    depth_mm: float
    gap_mm: float
    """The least room between two blocks."""

    @classmethod
    def of(cls, size: str | tuple[float, float], gap_mm: float) -> "Plate":
        """`size` is a width and depth, or text such as "220x180"."""
        try:
            sides = re.split("[x×]", size.lower().strip().removesuffix("mm")) if isinstance(size, str) else size
            width, depth = map(float, sides)
        except (TypeError, ValueError):
            raise InputError(f"--plate-mm is '{size}'. Give a width and depth in mm, such as 220x180.") from None
        check_length("--plate-mm", width)
        check_length("--plate-mm", depth)
        check_length("--gap-mm", gap_mm)
        return cls(width, depth, gap_mm)

    def __str__(self) -> str:
        return f"{self.width_mm:g} × {self.depth_mm:g} mm"

    def room(self, side_mm: float) -> tuple[int, int]:
        """The most columns and rows of blocks, unless not even one block fits."""
        columns, rows = (
            math.floor((length + self.gap_mm) / (side_mm + self.gap_mm) + 1e-9)
            for length in (self.width_mm, self.depth_mm)
        )
        if not columns * rows:
            raise InputError(
                f"--plate-mm is {self}, and a block with its frame is {side_mm:g} mm wide. "
                "Give a larger plate, or a smaller --grid or --cell-mm."
            )
        return columns, rows


@dataclass(frozen=True)
class Placement:
    """One block, never turned. Its lower left corner is given from the plate's front left corner."""

    design: int
    copy: int
    """Counted from 1."""
    x_mm: float
    y_mm: float


def lay_out(designs: int, copies: int, side_mm: float, plate: Plate, seed: int) -> list[list[Placement]]:
    """The blocks on each plate. As few plates as hold them all are filled evenly."""
    blocks = designs * copies
    plates = math.ceil(blocks / math.prod(plate.room(side_mm)))
    slots = _slots(math.ceil(blocks / plates), side_mm, plate)
    generator = np.random.default_rng(seed)
    # Dealt out like cards, the copies of a design go to different builds. `designs` stands for an empty slot.
    occupant = np.full((plates, len(slots)), designs)
    for number, row in enumerate(occupant):
        dealt = np.arange(number, blocks, plates) // copies
        row[generator.permutation(len(slots))[: len(dealt)]] = dealt
    squared_distances = np.square(slots[:, None] - slots).sum(-1)
    _push_apart(occupant, designs, 1 / (1 + squared_distances / side_mm**2) ** 2)
    placed: list[list[Placement]] = [[] for _ in occupant]
    for design in range(designs):
        for copy, (number, slot) in enumerate(np.argwhere(occupant == design), 1):
            placed[number].append(Placement(design, copy, *slots[slot].tolist()))
    return placed


def _slots(count: int, side_mm: float, plate: Plate) -> np.ndarray:
    """`(slots, 2)` lower left corners: the roomiest grid of at least `count` over the whole plate."""
    most_columns, most_rows = plate.room(side_mm)
    grids = [(columns, math.ceil(count / columns)) for columns in range(1, min(count, most_columns) + 1)]
    columns, rows = max(
        (grid for grid in grids if grid[1] <= most_rows),
        key=lambda grid: min(plate.width_mm / grid[0], plate.depth_mm / grid[1]),
    )
    lines = []
    for length, number in ((plate.width_mm, columns), (plate.depth_mm, rows)):
        pitch = max(length / number, side_mm + plate.gap_mm)
        lines.append(((length - side_mm) / 2 + pitch * (np.arange(number) - (number - 1) / 2)).round(7).clip(min=0))
    return np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, 2)


def _push_apart(occupant: np.ndarray, designs: int, nearness: np.ndarray) -> None:
    """Swap blocks within plates while that lowers the nearness of copies.

    Copies on different plates count too: each plate puts its blocks in the same places of the printer.
    """
    slots = np.arange(len(nearness))
    crowding = np.zeros((designs + 1, len(slots)))
    for number, slot in np.argwhere(occupant < designs):
        crowding[occupant[number, slot]] += nearness[slot]
    for _ in range(_MOST_SWEEPS):
        before = occupant.copy()
        for number, slot in np.argwhere(occupant < designs):
            row = occupant[number]
            design = row[slot]
            if design == designs:
                continue
            # A block does not crowd itself, before or after the swap.
            own = 1 - nearness[slot]
            change = crowding[design] - crowding[design, slot] + own
            change += np.where(row < designs, crowding[row, slot] - crowding[row, slots] + own, 0)
            other = np.where(row == design, 0, change).argmin()
            if row[other] != design and change[other] < -1e-12:
                shift = nearness[other] - nearness[slot]
                crowding[design] += shift
                crowding[row[other]] -= shift * (row[other] < designs)
                row[slot], row[other] = row[other], design
        if np.array_equal(before, occupant):
            break
