"""Changing some of a batch's cells."""

from collections.abc import Callable

from torch import Tensor

from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws


def apply_to(chosen: Tensor, canvas: Canvas, draws: Draws, change: Callable[..., Canvas], **values: Tensor) -> Canvas:
    """Change the chosen cells only, at no cost for the others."""
    cells = chosen.nonzero()[:, 0]
    if len(cells) == len(chosen):
        return change(canvas, draws, **values)
    if not len(cells):
        return canvas
    changed = change(canvas.select(cells), draws[cells], **{name: value[cells] for name, value in values.items()})
    others = canvas if changed.margin == canvas.margin else canvas.cropped()
    return others.holding(others.field.index_copy(0, cells, changed.field))
