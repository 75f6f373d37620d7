"""How a cell's stiffness changes with the stiffness of each of its pixels."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from gust_train.cores import available_cores
from gust_train.mechanics.condensation import condense
from gust_train.mechanics.element import CORNERS, element_matrix
from gust_train.mechanics.homogenization import roundoff, without_roundoff
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import ENTRIES, properties_of
from gust_train.native.compiling import entry_point

_ENTRIES = np.array(list(ENTRIES.values()))


@dataclass(frozen=True)
class Sensitivities:
    properties: dict[str, np.ndarray]
    shares: np.ndarray
    """(n, H, W, 6): the derivative of each of `ENTRIES` by a solid pixel's own stiffness, and 0 in the void."""


def sensitivities(cells: np.ndarray, material: Material) -> Sensitivities:
    """Of (n, H, W) cells of 0 and 1, or of floats that give each pixel's stiffness as a share of the solid's.

    Equilibrium makes the energy stationary, so a derivative is exactly the pixel's own energy at unit stiffness.
    """
    solid = material.stiffness()
    element = element_matrix(solid / solid[0, 0])
    whole = np.block([[element], [element[:, 8:].T, solid / solid[0, 0]]]) * (solid[0, 0] / cells[0].size)
    matrices, shares = np.empty((len(cells), 3, 3)), np.zeros((*cells.shape, len(_ENTRIES)), np.float32)

    def solve(index: int) -> None:
        cell, displacements = cells[index], np.zeros((1, *cells.shape[1:], 2, 3))
        present = np.ascontiguousarray(cell > 0).view(np.uint8)
        lost = condense(present[None], element, cell if cell.dtype.kind == "f" else None, displacements)[0]
        matrices[index] = cell.mean() * solid - lost * (solid[0, 0] / cell.size)
        _energies(present, displacements[0], whole, shares[index])

    with ThreadPoolExecutor(available_cores()) as pool:
        list(pool.map(solve, range(len(cells))))
    floor = roundoff(cells.shape[1:], material)
    return Sensitivities(properties_of(without_roundoff(matrices, floor), cells.mean((1, 2)), floor), shares)


@entry_point
def _energies(cell: np.ndarray, displacements: np.ndarray, element: np.ndarray, energies: np.ndarray) -> None:
    height, width = cell.shape
    state, forces = np.zeros((3, 11)), np.empty((3, 11))
    for strain in range(3):
        state[strain, 8 + strain] = 1
    for row in range(height):
        for column in range(width):
            if not cell[row, column]:
                continue
            for corner, (down, right) in enumerate(CORNERS):
                moved = displacements[(row + down) % height, (column + right) % width]
                for strain in range(3):
                    state[strain, 2 * corner], state[strain, 2 * corner + 1] = moved[0, strain], moved[1, strain]
            for strain in range(3):
                for i in range(11):
                    force = 0.0
                    for j in range(11):
                        force += element[i, j] * state[strain, j]
                    forces[strain, i] = force
            for entry in range(len(_ENTRIES)):
                energy = 0.0
                for i in range(11):
                    energy += state[_ENTRIES[entry, 0], i] * forces[_ENTRIES[entry, 1], i]
                energies[row, column, entry] = energy
