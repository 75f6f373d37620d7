"""Operators that move the edge along its normal. Positive amounts add material."""

import math

import torch
from torch import Tensor

from gust_train.randomness import normal_quantile
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.fields import correlated, gaussian_blur, gradient, per_cell, redistanced


def grow(canvas: Canvas, draws: Draws, *, amount: Tensor) -> Canvas:
    """Shift the field's level: over- or under-exposure. After a blur, faint features move the most."""
    return canvas.holding(canvas.field + per_cell(amount))


def dilate(canvas: Canvas, draws: Draws, *, radius: Tensor) -> Canvas:
    """Morphological dilation by a disc."""
    return canvas.holding(redistanced(canvas.field, canvas.margin // 2 + 1) + per_cell(radius))


def erode(canvas: Canvas, draws: Draws, *, radius: Tensor) -> Canvas:
    return dilate(canvas, draws, radius=-radius)


def smooth(canvas: Canvas, draws: Draws, *, sigma: Tensor) -> Canvas:
    """Smooth the field itself, which takes the pixel staircase off an outline."""
    return canvas.holding(gaussian_blur(canvas.field, sigma))


def blur(canvas: Canvas, draws: Draws, *, sigma: Tensor, stretch: Tensor, level: Tensor) -> Canvas:
    """Blur the shape and keep what exceeds `level`: corners round off, thin struts and narrow gaps vanish."""
    dose = gaussian_blur(canvas.occupancy(), sigma * stretch.sqrt(), sigma / stretch.sqrt())
    # The inverse error function turns the dose back into a distance, exactly so beside a straight edge.
    deviations = math.sqrt(2) * torch.erfinv((2 * dose - 1).clamp(-0.999, 0.999))
    spread = per_cell((sigma**2 + 1 / 12).sqrt())
    field = deviations * spread
    # Where the dose has saturated it tells no distance, so the old field stands in.
    saturated = (deviations.abs() > 3) & (canvas.field * field > field * field)
    return canvas.holding(torch.where(saturated, canvas.field, field) - spread * per_cell(normal_quantile(level)))


def directional_growth(
    canvas: Canvas, draws: Draws, *, horizontal: Tensor, vertical: Tensor, diagonal: Tensor, underside: Tensor
) -> Canvas:
    """Growth by the way an edge faces: sideways, up or down, along the rising diagonal, or down alone."""
    down, right = gradient(canvas.field)
    # On a ridge the slope vanishes, and the neighbours say which way its flanks face.
    one = torch.ones_like(horizontal)
    vertical_part, horizontal_part, mixed = (
        gaussian_blur(product, one) for product in (down * down, right * right, down * right)
    )
    total = vertical_part + horizontal_part + 1e-4
    growth = (
        per_cell(horizontal) * horizontal_part + per_cell(vertical) * vertical_part - 2 * per_cell(diagonal) * mixed
    ) / total
    return canvas.holding(canvas.field + growth + per_cell(underside) * (-down).clamp(0, 1) ** 2)


def neighbourhood_growth(canvas: Canvas, draws: Draws, *, amount: Tensor, reach: Tensor) -> Canvas:
    """Growth by `amount` where all within `reach` is solid, by its opposite where all is void."""
    crowding = 2 * gaussian_blur(canvas.occupancy(), reach) - 1
    return canvas.holding(canvas.field + per_cell(amount) * crowding)


def smooth_noise(canvas: Canvas, draws: Draws, *, amplitude: Tensor, length: Tensor, stretch: Tensor) -> Canvas:
    noise = correlated(draws.normal("noise", *canvas.field.shape[1:]), length, stretch)
    return canvas.holding(canvas.field + per_cell(amplitude) * noise)


def rough_noise(canvas: Canvas, draws: Draws, *, amplitude: Tensor, length: Tensor, stretch: Tensor) -> Canvas:
    noise = correlated(draws.normal("noise", *canvas.field.shape[1:]), length, stretch, rough=True)
    return canvas.holding(canvas.field + per_cell(amplitude) * noise)


def ripple(canvas: Canvas, draws: Draws, *, amplitude: Tensor, period: Tensor, angle: Tensor) -> Canvas:
    """Layer or scan lines of random phase, running at `angle` degrees anticlockwise from horizontal."""
    rows, columns = canvas.coordinates()
    across = rows * per_cell(angle.deg2rad().cos()) + columns * per_cell(angle.deg2rad().sin())
    cycles = across / per_cell(period) + per_cell(draws.uniform("phase"))
    return canvas.holding(canvas.field + per_cell(amplitude) * torch.sin(2 * math.pi * cycles))
