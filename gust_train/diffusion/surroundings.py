"""A few numbers that describe what lies around each pixel of a design, which is taken to repeat."""

import torch
from torch import Tensor
from torch.nn import functional

from gust_train.synthesis.fields import gaussian_blur

_BLURS = (0.6, 1.0, 1.5, 2.2, 3.3, 5.0, 8.0, 13.0, 21.0)
# Wide blurs differ mostly between designs, of which there are few, so they enter weakly.
_FAR_WEIGHTS = {8.0: 0.45, 13.0: 0.2, 21.0: 0.2}
_SLOPE_BLURS, _REACHES, _OFFSETS = (1.5, 5.0), (2.0, 3.5), (-3.0, -1.5, 1.5, 3.0)

ISOTROPIC = 3 + len(_BLURS) + 2 * len(_REACHES) + len(_OFFSETS) + len(_SLOPE_BLURS) + 1
DIRECTED = 4 * len(_SLOPE_BLURS)
SIZE = ISOTROPIC + DIRECTED + 1


def _blurred(values: Tensor, sigma: float) -> Tensor:
    return gaussian_blur(values, values.new_full((1,), sigma))


def _solid(field: Tensor) -> Tensor:
    return (2 * field).clamp(-1, 1)


def slopes(field: Tensor, sigma: float) -> tuple[Tensor, Tensor]:
    """Of the blurred design, down the rows and along the columns. About 0.8 across a straight edge."""
    blurred = _blurred(_solid(field), sigma)
    down, right = ((blurred.roll(-1, axis) - blurred.roll(1, axis)) * sigma / 2 for axis in (1, 2))
    return down, right


def _lie(field: Tensor, sigma: float) -> tuple[Tensor, Tensor]:
    """The cosine and sine of twice the angle of nearby edges. Unlike slopes, they hold on the ridge of a strut."""
    down, right = (field.roll(-1, axis) - field.roll(1, axis) for axis in (1, 2))
    return _blurred(down**2 - right**2, sigma), _blurred(2 * down * right, sigma)


def _shortfall(field: Tensor, reach: float) -> Tensor:
    """By how much the field fails to rise within `reach`: 0 beside a wide feature, and 1 on the ridge of a thin one."""
    steps = range(-int(reach), int(reach) + 1)
    highest = field
    for shift in ((down, right) for down in steps for right in steps if down**2 + right**2 <= reach**2 + 1):
        highest = highest.maximum(field.roll(shift, (1, 2)))
    return _blurred(field + reach - highest, 0.6) / reach


def surroundings(field: Tensor) -> Tensor:
    """`(designs, H, W, SIZE)` from distance fields `(designs, H, W)`, each of about unit size.

    The first is half the field. Those that a flip or quarter turn leaves alone come before those with a direction,
    and the last is 1.
    """
    near = 3 * torch.tanh(field / 6)
    isotropic = [near, _blurred(near, 0.7), _blurred(near, 1.5)]
    isotropic += [_FAR_WEIGHTS.get(sigma, 1) * _blurred(_solid(field), sigma) for sigma in _BLURS]
    isotropic += [_shortfall(sign * field, reach) for reach in _REACHES for sign in (1, -1)]
    isotropic += [_blurred(_solid(field - offset), 2.5) + offset / abs(offset) for offset in _OFFSETS]
    directed = []
    for sigma in _SLOPE_BLURS:
        down, right = slopes(field, sigma)
        isotropic.append(down**2 + right**2)
        directed += [down, right, *_lie(near, sigma)]
    # Edges along the pixel grid and across it can differ on any printer, and in how they are drawn.
    isotropic.append(directed[2] ** 2 - directed[3] ** 2)
    return functional.pad(torch.stack(isotropic + directed, dim=-1), (0, 1), value=1)
