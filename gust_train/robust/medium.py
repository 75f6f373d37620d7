"""How unlike cells share a strain: the self-consistent estimate, on a finite periodic grid.

Each cell sits in a uniform medium that stands for the others. In a single row or column this is the exact
laminate, in series one way and in parallel the other.
"""

import numpy as np

_ROUNDS = 12


def strain_concentrations(cells: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The (n, 3, 3) strain in each of (n, 3, 3) positive definite cells, per unit strain of the medium.

    A part of `size` (columns, rows) then has stiffness `mean(cells @ strains) @ inv(mean(strains))`.
    """
    waves = _wave_strains(size)
    medium = cells.mean(axis=0)
    for _ in range(_ROUNDS):
        # The strain that a unit stress in one cell causes there: the mean over every wave that the grid can hold.
        relief = (waves @ np.linalg.solve(waves.transpose(0, 2, 1) @ medium @ waves, waves.transpose(0, 2, 1))).mean(0)
        strains = np.linalg.inv(np.eye(3) + relief @ (cells - medium))
        medium = (cells @ strains).mean(axis=0) @ np.linalg.inv(strains.mean(axis=0))
    return strains


def _wave_strains(size: tuple[int, int]) -> np.ndarray:
    """(waves, 3, 2) Voigt strain of a unit displacement along 1 and 2, for each wave that is not uniform."""
    # The sine makes derivatives into differences between neighbouring cells.
    slopes = (np.sin(np.pi * np.arange(count) / count) for count in size)
    right, up = (grid.ravel()[1:] for grid in np.meshgrid(*slopes))
    right, up = np.tile(right, 2), np.append(up, -up)
    zero = np.zeros_like(right)
    return np.array([[right, zero], [zero, up], [up, right]]).transpose(2, 0, 1)
