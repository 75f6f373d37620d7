"""Topology optimization of a nominal design by the density method, which proposes layouts for the model to judge.

It is the filtered and projected method of Wang, Lazarov and Sigmund (2011), with the goal taken on the eroded
design and the volume on the dilated one. Without erosion it is the plain deterministic method.
"""

import numpy as np
from scipy import fft, optimize

from gust_train.mechanics.material import Material
from gust_train.mechanics.sensitivity import sensitivities
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.symmetry import Mirrors

_SHARPNESSES, _ROUNDS = (1.5, 3, 6, 12, 24), 9
_PENALTY, _FIRST_MOVE, _LAST_MOVE = 3, 0.25, 0.06
# Under the penalty, fainter pixels carry and gain nothing, and leaving them out speeds the solve.
_FAINTEST = 0.02
# The weight of the logarithm of the stiffness in both directions, which keeps the lattice in one piece.
_COHESION = 0.02


def optimize_density(
    start: np.ndarray, goal: Goal, volume: float, material: Material, mirrors: Mirrors, radius: float, erosion: float
) -> np.ndarray:
    """A field that is positive in solid, in about pixels. `radius` is the filter's, and `erosion` under 0.5."""
    rows, columns = (np.minimum(np.arange(size), size - np.arange(size)) for size in start.shape)
    cone = np.maximum(radius - np.hypot(rows[:, None], columns), 0)
    spectrum = fft.rfft2(cone / cone.sum())

    def filtered(values: np.ndarray) -> np.ndarray:
        return mirrors.imposed(fft.irfft2(fft.rfft2(values) * spectrum, start.shape))

    density = np.clip(volume + 0.5 * (filtered(start) - start.mean()), 0.05, 1)
    moves = np.geomspace(_FIRST_MOVE, _LAST_MOVE, len(_SHARPNESSES))
    for sharpness, move in np.repeat(np.column_stack([_SHARPNESSES, moves]), _ROUNDS, axis=0):
        smooth = filtered(density)
        (eroded, slope), (nominal, _), (dilated, growth) = (
            _projected(smooth, 0.5 + side * erosion, sharpness) for side in (1, 0, -1)
        )
        gain = filtered(_gain(eroded, goal, material) * slope)
        room = (volume / max(nominal.mean(), 1e-3) - 1) * dilated.sum()
        density = _updated(density, gain, filtered(growth), room, move)
    return (filtered(density) - 0.5) * radius


def _projected(smooth: np.ndarray, level: float, sharpness: float) -> tuple[np.ndarray, np.ndarray]:
    """A smooth step from 0 to 1 at `level`, and its slope."""
    low, high, step = (
        np.tanh(-sharpness * level),
        np.tanh(sharpness * (1 - level)),
        np.tanh(sharpness * (smooth - level)),
    )
    return (step - low) / (high - low), sharpness * (1 - step**2) / (high - low)


def _gain(density: np.ndarray, goal: Goal, material: Material) -> np.ndarray:
    solved = sensitivities(np.where(density > _FAINTEST, density**_PENALTY, 0)[None], material)
    properties = solved.properties | {"volume_fraction": density.mean(keepdims=True)[0]}
    (by_entry,), (by_volume,) = goal.slopes(properties)
    shares = solved.shares[0].astype(float)
    gain, along, across = shares @ by_entry, shares[..., 0], shares[..., 2]
    cohesion = sum(each / ((each * density**_PENALTY).sum() + 1e-9 * material.youngs) for each in (along, across))
    gain += _COHESION * (np.abs(gain * density**_PENALTY).sum() or 1) * cohesion
    return gain * _PENALTY * density ** (_PENALTY - 1) + by_volume / density.size


def _updated(density: np.ndarray, gain: np.ndarray, growth: np.ndarray, room: float, move: float) -> np.ndarray:
    """Each pixel moves by how far its gain exceeds the price of its volume, at the price that just fills the room."""
    growth = np.maximum(growth, 1e-6 * growth.max() + 1e-30)
    unit = np.abs(gain).sum() / growth.sum() or 1

    def at(log_price: float) -> np.ndarray:
        cost = unit * np.exp(log_price) * growth
        return np.clip(density + move * (2 * (gain - cost) / (np.abs(gain) + cost)).clip(-1, 1), 0, 1)

    def excess(log_price: float) -> float:
        return float((growth * (at(log_price) - density)).sum() - room)

    cheapest, dearest = -8, 3
    if excess(cheapest) <= 0 or excess(dearest) >= 0:
        return at(cheapest if excess(cheapest) <= 0 else dearest)
    return at(optimize.brentq(excess, cheapest, dearest, xtol=1e-3))
