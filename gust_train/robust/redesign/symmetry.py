"""The mirrors that keep an optimized design orthotropic."""

from dataclasses import dataclass

import numpy as np

from gust_train.mechanics.properties import design_properties

# Couplings to shear under this share of the geometric mean of their stiffnesses count as none.
_LEAST_COUPLING = 0.01


@dataclass(frozen=True)
class Mirrors:
    axes: tuple[int, ...]
    """Those along which the cell is mirrored about its middle."""

    def imposed(self, field: np.ndarray) -> np.ndarray:
        for axis in self.axes:
            field = (field + np.flip(field, axis)) / 2
        return field


def centred(start: np.ndarray) -> tuple[np.ndarray, Mirrors]:
    """The same lattice with its mirrors in the middle of the cell, and those to keep: none unless it is orthotropic."""
    found = design_properties(start)
    for coupling, stiffness in (("C13", "C11"), ("C23", "C22")):
        if abs(found[coupling]) > _LEAST_COUPLING * np.sqrt(found[stiffness] * found["C33"]):
            return start, Mirrors(())
    exact = []
    for axis, size in enumerate(start.shape):
        rolls = [np.roll(start, shift, axis) for shift in range(size // 2)]
        misses = [(each != np.flip(each, axis)).sum() for each in rolls]
        start = rolls[np.argmin(misses)]
        exact += [axis] * (min(misses) == 0).item()
    return start, Mirrors(tuple(exact) or (0, 1))
