"""Operators that move material."""

import math

import torch
from torch import Tensor

from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.fields import correlated, per_cell


def bernstein(positions: Tensor, size: int, points: int) -> Tensor:
    """`(positions, points)` weights of the control points along a window of `size` pixels; constant outside it."""
    share = (positions.reshape(-1, 1) / max(size - 1, 1)).clamp(0, 1)
    orders = torch.arange(points, device=positions.device)
    binomials = torch.tensor([math.comb(points - 1, order) for order in range(points)], device=positions.device)
    return binomials * share**orders * (1 - share) ** (points - 1 - orders)


def free_form(canvas: Canvas, draws: Draws, *, sigma: Tensor, points: Tensor) -> Canvas:
    """Free-form deformation: a lattice of control points, each moved by Gaussian noise (paper, eq. 6)."""
    (rows, columns), (height, width) = canvas.coordinates(), canvas.shape
    displacement = canvas.field.new_empty(len(sigma), 2, *canvas.field.shape[1:])
    for count in points.round().long().unique().tolist():
        chosen = points.round() == count
        moves = draws[chosen].normal("moves", 2, count, count) * sigma[chosen, None, None, None]
        displacement[chosen] = bernstein(rows, height, count) @ moves @ bernstein(columns, width, count).T
    return canvas.displaced(displacement[:, 0], displacement[:, 1])


def wobble(canvas: Canvas, draws: Draws, *, amplitude: Tensor, length: Tensor) -> Canvas:
    """A stationary smooth displacement, `amplitude` pixels rms in each direction."""
    down, right = (
        per_cell(amplitude) * correlated(draws.normal(axis, *canvas.field.shape[1:]), length, length**0)
        for axis in ("down", "right")
    )
    return canvas.displaced(down, right)


def misalign(canvas: Canvas, draws: Draws, *, right: Tensor, up: Tensor, turn: Tensor, scale: Tensor) -> Canvas:
    """Scale and turn (degrees, anticlockwise) about the window's centre, then shift."""
    (rows, columns), (height, width) = canvas.coordinates(), canvas.shape
    below = rows - (height - 1) / 2 + per_cell(up)
    beside = columns - (width - 1) / 2 - per_cell(right)
    cosine, sine = per_cell(turn.deg2rad().cos() / scale), per_cell(turn.deg2rad().sin() / scale)
    source_rows = (height - 1) / 2 + cosine * below + sine * beside
    source_columns = (width - 1) / 2 + cosine * beside - sine * below
    return canvas.holding(canvas.read(source_rows, source_columns))
