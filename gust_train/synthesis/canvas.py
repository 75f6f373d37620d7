"""A window on a lattice, with enough of the lattice around it that no operator meets a border."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gust_train.geometry.distance import signed_distance
from gust_train.synthesis import kernels

MARGIN = 16


@dataclass(frozen=True)
class Canvas:
    """`field` is `(cells, H + 2 margin, W + 2 margin)`: positive in solid, and near the distance to the edge."""

    field: Tensor
    margin: int = MARGIN
    periodic: bool = True
    final: bool = False
    """Whether no later operator looks beyond the window, so that a warp need not fill the margin."""

    @classmethod
    def around(
        cls, designs: np.ndarray, device: torch.device, *, periodic: bool = True, margin: int = MARGIN
    ) -> "Canvas":
        padding = ((0, 0), (margin, margin), (margin, margin))
        field = np.pad(signed_distance(designs, periodic), padding, "wrap" if periodic else "edge")
        return cls(torch.from_numpy(field).to(device), margin, periodic)

    def __getitem__(self, chosen: Tensor | slice) -> "Canvas":
        return self.holding(self.field[chosen])

    def select(self, indices: Tensor) -> "Canvas":
        """As indexing by numbers on the field's device, and quicker."""
        return self.holding(self.field.index_select(0, indices))

    def holding(self, field: Tensor) -> "Canvas":
        return replace(self, field=field)

    def repeating(self, window: Tensor) -> "Canvas":
        """The lattice whose cells have this field."""
        rows, columns = (torch.arange(-self.margin, size + self.margin) % size for size in window.shape[1:])
        return self.holding(window[:, rows[:, None], columns])

    @property
    def shape(self) -> tuple[int, int]:
        """Of the window."""
        return self.field.shape[1] - 2 * self.margin, self.field.shape[2] - 2 * self.margin

    def window(self, values: Tensor) -> Tensor:
        height, width = self.shape
        return values[..., self.margin : self.margin + height, self.margin : self.margin + width]

    def cropped(self) -> "Canvas":
        return Canvas(self.window(self.field), 0, self.periodic)

    def destination(self) -> "Canvas":
        """The part that a warp has to fill."""
        return self.cropped() if self.final else self

    def solid(self) -> Tensor:
        return kernels.positive(self.field) if kernels.can_take(self.field) else self.field > 0

    def cells(self) -> Tensor:
        return self.cropped().solid()

    def occupancy(self) -> Tensor:
        """The solid share of each pixel."""
        return (self.field + 0.5).clamp_(0, 1)

    def coordinates(self) -> tuple[Tensor, Tensor]:
        """Rows `(height, 1)` and columns `(width,)`, counted from the window's first pixel."""
        rows, columns = (
            torch.arange(size, device=self.field.device, dtype=torch.float32) - self.margin
            for size in self.field.shape[1:]
        )
        return rows[:, None], columns

    def read(self, rows: Tensor, columns: Tensor) -> Tensor:
        """The field at positions `(cells, h, w)`; beyond the canvas, the lattice repeats."""
        if kernels.can_take(self.field, rows, columns):
            return kernels.read(self.field, rows, columns, self.margin, self.periodic)
        axes = []
        for position, size in zip((columns, rows), self.shape[::-1], strict=True):
            if self.periodic:
                periods = ((position - position.clamp(-self.margin, size + self.margin - 1)) / size).detach()
                position = position - size * periods.sign() * periods.abs().ceil()
            axes.append((position + self.margin) * (2 / (size + 2 * self.margin - 1)) - 1)
        grid = torch.stack(torch.broadcast_tensors(*axes), dim=-1)
        return functional.grid_sample(self.field[:, None], grid, padding_mode="border", align_corners=True)[:, 0]

    def displaced(self, down: Tensor, right: Tensor) -> "Canvas":
        """Each pixel of the destination takes what lay `down` pixels above it and `right` pixels to its left."""
        destination = self.destination()
        rows, columns = destination.coordinates()
        if kernels.can_take(self.field, down, right):
            moved = kernels.read(self.field, down, right, self.margin, self.periodic, back_from=(rows, columns))
            return destination.holding(moved)
        return destination.holding(self.read(rows - down, columns - right))
