"""Back-substitution through the fronts, which gives the displacements under each macroscopic strain."""

from typing import Any

import numpy as np

from gust_train.mechanics.fronts import Front
from gust_train.native.compiling import kernel

# A smaller diagonal of the factor is rounding: the unknown is part of a free motion, and is held still.
_LEAST_DIAGONAL = 1e-6


@kernel
def kept_factor(front: Front, nodes: Any, own: int, total: int) -> tuple[np.ndarray, np.ndarray]:
    """Copies of an eliminated front's factor rows, and of its nodes' rows and columns."""
    rows, places = np.empty((2 * own, front.size)), np.empty(2 * total, np.int32)
    for row in range(2 * own):
        for column in range(row, front.size):
            rows[row, column] = front.data[row * front.stride + column]
    for index in range(2 * total):
        places[index] = nodes[index]
    return rows, places


@kernel
def substitute(rows: np.ndarray, places: np.ndarray, displacements: np.ndarray) -> None:
    """Fill in a front's own nodes in `displacements` `(H, W, 2, 3)`, where those that it shares are known."""
    unknowns = len(places)
    values = np.empty((unknowns, 3))
    for row in range(unknowns - 1, -1, -1):
        node = row - row % 2
        result = displacements[places[node], places[node + 1], row % 2]
        if row < len(rows) and rows[row, row] > _LEAST_DIAGONAL:
            first, second, third = rows[row, unknowns], rows[row, unknowns + 1], rows[row, unknowns + 2]
            for column in range(row + 1, unknowns):
                first += rows[row, column] * values[column, 0]
                second += rows[row, column] * values[column, 1]
                third += rows[row, column] * values[column, 2]
            scale = -1 / rows[row, row]
            result[0], result[1], result[2] = scale * first, scale * second, scale * third
        for strain in range(3):
            values[row, strain] = result[strain]
