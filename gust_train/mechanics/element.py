"""The bilinear element of one pixel."""

from itertools import product

import numpy as np

# (row, column) of each node, from the pixel's top left corner.
CORNERS = ((0, 0), (0, 1), (1, 0), (1, 1))


def element_matrix(solid: np.ndarray) -> np.ndarray:
    """The (8, 11) nodal forces on a unit pixel of (3, 3) stiffness `solid`.

    Rows, and the first eight columns, are the rightward and upward displacement of each of `CORNERS`.
    The last three columns are the macroscopic strains, which act on top of those displacements.
    """
    gauss_points = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)
    matrix = np.zeros((8, 11))
    for down, right in product(gauss_points, repeat=2):
        strain = np.hstack([np.zeros((3, 8)), np.eye(3)])
        for node, (row, column) in enumerate(CORNERS):
            slope_right = (2 * column - 1) * (down if row else 1 - down)
            slope_up = (1 - 2 * row) * (right if column else 1 - right)
            strain[:, 2 * node : 2 * node + 2] = [[slope_right, 0], [0, slope_up], [slope_up, slope_right]]
        matrix += strain[:, :8].T @ solid @ strain / 4
    return matrix
