"""Operators that move material."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.fields import correlated, per_cell
from gust_train.synthesis.subsets import apply_to


def bernstein(positions: Tensor, size: int, points: int) -> Tensor:
    """`(positions, points)` weights of the control points along a window of `size` pixels; constant outside it."""
    share = (positions.reshape(-1, 1) / max(size - 1, 1)).clamp(0, 1)
    orders = torch.arange(points, device=positions.device)
    binomials = torch.tensor([math.comb(points - 1, order) for order in range(points)], device=positions.device)
    return binomials * share**orders * (1 - share) ** (points - 1 - orders)


def free_form(canvas: Canvas, draws: Draws, *, sigma: Tensor, points: Tensor) -> Canvas:
    """Free-form deformation: a lattice of control points, each moved by Gaussian noise (paper, eq. 6)."""
    counts = points.round().long()
    most = int(counts.max())
    if int(counts.min()) < most:
        largest = counts == most
        # The first warp must leave the other cells their margin.
        whole = apply_to(largest, replace(canvas, final=False), draws, free_form, sigma=sigma, points=points)
        return apply_to(~largest, whole, draws, free_form, sigma=sigma, points=points)
    (rows, columns), (height, width) = canvas.destination().coordinates(), canvas.shape
    moves = draws.normal("moves", 2, most, most).transpose(0, 1) * per_cell(sigma)
    along_rows = (moves @ bernstein(columns, width, most).T).flatten(0, 1)
    # A plain product would copy the weights for every cell, and then its result.
    weights = bernstein(rows, height, most).expand(len(along_rows), -1, -1)
    down, right = torch.bmm(weights, along_rows).unflatten(0, (2, -1))
    return canvas.displaced(down, right)


def wobble(canvas: Canvas, draws: Draws, *, amplitude: Tensor, length: Tensor) -> Canvas:
    """A stationary smooth displacement, `amplitude` pixels rms in each direction."""
    down, right = (
        per_cell(amplitude) * correlated(draws.normal(axis, *canvas.field.shape[1:]), length, length**0)
        for axis in ("down", "right")
    )
    return canvas.displaced(*(canvas.holding(moves).destination().field for moves in (down, right)))


def misalign(canvas: Canvas, draws: Draws, *, right: Tensor, up: Tensor, turn: Tensor, scale: Tensor) -> Canvas:
    """Scale and turn (degrees, anticlockwise) about the window's centre, then shift."""
    destination = canvas.destination()
    (rows, columns), (height, width) = destination.coordinates(), canvas.shape
    below = rows - (height - 1) / 2 + per_cell(up)
    beside = columns - (width - 1) / 2 - per_cell(right)
    cosine, sine = per_cell(turn.deg2rad().cos() / scale), per_cell(turn.deg2rad().sin() / scale)
    source_rows = (height - 1) / 2 + cosine * below + sine * beside
    source_columns = (width - 1) / 2 + cosine * beside - sine * below
    return destination.holding(canvas.read(source_rows, source_columns))
