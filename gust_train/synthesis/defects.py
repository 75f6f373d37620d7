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
    """`damage` changes the fields of the struck cells in place, and returns them."""
    rows, columns = canvas.coordinates()
    places = canvas.window(allowed)
    running = places.sum(2, dtype=torch.int32).cumsum(1)
    strikes, field = count.round() * (running[:, -1] > 0), canvas.field.clone()
    for strike in range(int(strikes.max())):
        cells = (strikes > strike).nonzero()[:, 0]
        own, up_to_row = draws[cells].fork(strike), running[cells]
        # The place of this rank in reading order, found first among the rows and then within its row.
        rank = (own.uniform("place", 1) * up_to_row[:, -1:]).long()
        row = torch.searchsorted(up_to_row, rank, right=True)
        within = places[cells, row[:, 0]].cumsum(1)
        column = torch.searchsorted(within, rank - up_to_row.gather(1, row) + within[:, -1:], right=True)[:, 0]
        row = row[:, 0]
        below = rows - per_cell(row + own.uniform("row") - 0.5)
        beside = columns - per_cell(column + own.uniform("column") - 0.5)
        site = _Site(cells, row + canvas.margin, column + canvas.margin, below, beside, own)
        if len(cells) == len(field):
            damage(field, site)
        else:
            field.index_copy_(0, cells, damage(field.index_select(0, cells), site))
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
        # Half the squared Mahalanobis distance, as a sum of squares so that few passes cover every pixel.
        scale = (2 - 2 * skew**2).rsqrt()
        sheared = scale * across - scale * skew * down
        exponent = torch.addcmul(-0.5 * down**2, sheared, sheared, value=-1)
        return field.addcmul_(exponent.clamp_min_(-30).exp_(), site.own(depth), value=-1)

    return _strike(canvas, draws, count, canvas.solid(), dent)


def _disc(site: _Site, radius: Tensor) -> Tensor:
    """The distance field of a disc of between 0.6 and 1.4 times the radius."""
    size = site.own(radius) * per_cell(0.6 + 0.8 * site.draws.uniform("radius"))
    return size - (site.below**2 + site.beside**2).sqrt_()


def pores(canvas: Canvas, draws: Draws, *, count: Tensor, radius: Tensor) -> Canvas:
    """Round voids anywhere in the solid, however thick it is."""
    return _strike(canvas, draws, count, canvas.solid(), lambda field, site: field.clamp_max_(-_disc(site, radius)))


def particles(canvas: Canvas, draws: Draws, *, count: Tensor, radius: Tensor) -> Canvas:
    """Round grains or drops stuck to the edge."""
    edge = canvas.field.abs() <= 0.75
    return _strike(canvas, draws, count, edge, lambda field, site: field.clamp_min_(_disc(site, radius)))


def breaks(canvas: Canvas, draws: Draws, *, count: Tensor, width: Tensor, thinner_than: Tensor) -> Canvas:
    """A cut `width` pixels wide, square across a strut that is thin enough."""
    down, right = gradient(canvas.field)
    middle = canvas.solid() & (2 * canvas.field < per_cell(thinner_than)) & (down**2 + right**2 < 0.3)
    reach = torch.full_like(width, 2.0)
    normal = 0.5 * torch.atan2(gaussian_blur(2 * down * right, reach), gaussian_blur(right**2 - down**2, reach))

    def cut(field: Tensor, site: _Site) -> Tensor:
        angle = site.value(normal)
        across = site.beside * angle.cos() + site.below * angle.sin()
        along = site.below * angle.cos() - site.beside * angle.sin()
        half_length = math.sqrt(2) * site.value(canvas.field) + 2.5
        return field.clamp_max_(torch.maximum(along.abs() - site.own(width) / 2, across.abs() - half_length))

    return _strike(canvas, draws, count, middle, cut)


def bridges(canvas: Canvas, draws: Draws, *, count: Tensor, width: Tensor, narrower_than: Tensor) -> Canvas:
    """A string of material across a gap that is narrow enough."""
    void = breaks(canvas.holding(-canvas.field), draws, count=count, width=width, thinner_than=narrower_than)
    return canvas.holding(-void.field)
