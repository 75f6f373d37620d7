"""Rounding an outline to the pixels that stand in for it best, in local area and in stiffness."""

import numpy as np

from gust_train.robust.redesign.fields import blurred, occupancy, solid_neighbours

# Area is kept over about this many pixels. Over fewer, edges turn into fine teeth, which carry no load.
_REACH = 6.0
# In units of the cost of one pixel of lost area: a side between solid and void, and a pixel far across the outline.
_SIDE_COST, _STRAY_COST = 4.0, 2.0
_MOST_STRAY = 1.0
# The misses that cost one unit. Stiffness gains weight slowly, so that steps grow longer before new ones start.
_MISSES = np.geomspace(0.03, 0.0005, 25)


def rounded(field: np.ndarray, start: np.ndarray, misses: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Flip pixels of `start` along the outline for as long as one lowers the cost.

    `misses` `(k,)` are its relative errors in stiffness, and `rates` `(H, W, k)` what a solid pixel adds to them.
    """
    design, impulse = start.astype(float), np.zeros(field.shape)
    impulse[0, 0] = 1
    kernel = blurred(impulse, np.sqrt(2) * _REACH)
    excess = blurred(design - occupancy(field), np.sqrt(2) * _REACH) / kernel[0, 0]
    kernel, squares = kernel / kernel[0, 0], (rates**2).sum(-1)
    for unit in _MISSES:
        while True:
            change = 1 - 2 * design
            added_sides = change * (4 - 2 * solid_neighbours(design))
            costs = 1 + change * (2 * excess - _STRAY_COST * field) + _SIDE_COST * added_sides
            costs += (squares + 2 * change * (rates @ misses)) / unit**2
            costs[(added_sides == 4) | (change * field < -_MOST_STRAY)] = np.inf
            pixel = np.unravel_index(costs.argmin(), costs.shape)
            if not costs[pixel] < -1e-6:
                break
            design[pixel] += change[pixel]
            excess += change[pixel] * np.roll(kernel, pixel, (0, 1))
            misses = misses + change[pixel] * rates[pixel]
    return design.astype(np.uint8)
