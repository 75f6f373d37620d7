"""Operators that strike at random places of the window, `count` times a cell."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.fields import gaussian_blur, gradient, per_cell


@dataclass(frozen=True)
class _Site:
    """One place in each of some cells, and every pixel's offset from it."""

    cells: Tensor
    rows: Tensor
    columns: Tensor
    below: Tensor
    beside: Tensor
    draws: Draws

    def own(self, parameter: Tensor) -> Tensor:
        return per_cell(parameter[self.cells])

    def value(self, field: Tensor) -> Tensor:
        return per_cell(field[self.cells, self.rows, self.columns])


def _strike(
    canvas: Canvas, draws: Draws, count: Tensor, allowed: Tensor, damage: Callable[[Tensor, _Site], Tensor]
) -> Canvas:
    rows, columns = canvas.coordinates()
    running = canvas.window(allowed).flatten(1).cumsum(1)
    field = canvas.field.clone()
    for strike in range(int(count.round().max())):
        cells = ((count.round() > strike) & (running[:, -1] > 0)).nonzero()[:, 0]
        own = draws[cells].fork(strike)
        rank = (own.uniform("place", 1) * running[cells, -1:]).long()
        place = torch.searchsorted(running[cells], rank, right=True)[:, 0]
        row, column = place // canvas.shape[1], place % canvas.shape[1]
        below = rows - per_cell(row + own.uniform("row") - 0.5)
        beside = columns - per_cell(column + own.uniform("column") - 0.5)
        site = _Site(cells, row + canvas.margin, column + canvas.margin, below, beside, own)
        field[cells] = damage(field[cells], site)
    return canvas.holding(field)


def holes(canvas: Canvas, draws: Draws, *, count: Tensor, depth: Tensor, size: Tensor, size_std: Tensor) -> Canvas:
    """Hole nucleation: a Gaussian dent of random covariance in the field, seeded in the solid (paper, eq. 7)."""

    def dent(field: Tensor, site: _Site) -> Tensor:
        height, width = (
            (site.own(size) + site.own(size_std) * per_cell(site.draws.normal(axis))).abs().clamp_min(0.3)
            for axis in ("height", "width")
        )
        skew = per_cell(1.6 * site.draws.uniform("skew") - 0.8)
        down, across = site.below / height, site.beside / width
        squared = (down**2 + across**2 - 2 * skew * down * across) / (1 - skew**2)
        return field - site.own(depth) * torch.exp(-0.5 * squared.clamp_max(60))

    return _strike(canvas, draws, count, canvas.field > 0, dent)


def _disc(site: _Site, radius: Tensor) -> Tensor:
    """The distance field of a disc of between 0.6 and 1.4 times the radius."""
    size = site.own(radius) * per_cell(0.6 + 0.8 * site.draws.uniform("radius"))
    return size - (site.below**2 + site.beside**2).sqrt()


def pores(canvas: Canvas, draws: Draws, *, count: Tensor, radius: Tensor) -> Canvas:
    """Round voids anywhere in the solid, however thick it is."""
    return _strike(canvas, draws, count, canvas.field > 0, lambda field, site: field.minimum(-_disc(site, radius)))


def particles(canvas: Canvas, draws: Draws, *, count: Tensor, radius: Tensor) -> Canvas:
    """Round grains or drops stuck to the edge."""
    edge = canvas.field.abs() <= 0.75
    return _strike(canvas, draws, count, edge, lambda field, site: field.maximum(_disc(site, radius)))


def breaks(canvas: Canvas, draws: Draws, *, count: Tensor, width: Tensor, thinner_than: Tensor) -> Canvas:
    """A cut `width` pixels wide, square across a strut that is thin enough."""
    down, right = gradient(canvas.field)
    middle = (canvas.field > 0) & (2 * canvas.field < per_cell(thinner_than)) & (down**2 + right**2 < 0.3)
    reach = torch.full_like(width, 2.0)
    normal = 0.5 * torch.atan2(gaussian_blur(2 * down * right, reach), gaussian_blur(right**2 - down**2, reach))

    def cut(field: Tensor, site: _Site) -> Tensor:
        angle = site.value(normal)
        across = site.beside * angle.cos() + site.below * angle.sin()
        along = site.below * angle.cos() - site.beside * angle.sin()
        half_length = math.sqrt(2) * site.value(canvas.field) + 2.5
        return field.minimum(torch.maximum(along.abs() - site.own(width) / 2, across.abs() - half_length))

    return _strike(canvas, draws, count, middle, cut)


def bridges(canvas: Canvas, draws: Draws, *, count: Tensor, width: Tensor, narrower_than: Tensor) -> Canvas:
    """A string of material across a gap that is narrow enough."""
    void = breaks(canvas.holding(-canvas.field), draws, count=count, width=width, thinner_than=narrower_than)
    return canvas.holding(-void.field)
