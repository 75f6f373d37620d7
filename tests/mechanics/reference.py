"""Plain periodic homogenization with SciPy, for the tests to agree with and the benchmark to race."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu


def assemble(cell, solid, void=0.0):
    """The stiffness matrix, its coupling to strain, and the amount of solid. Void of 0 is not meshed."""
    xs, ys = np.array([-1, 1, 1, -1]), np.array([-1, -1, 1, 1])
    element, coupling = np.zeros((8, 8)), np.zeros((8, 3))
    for xi, eta in zip(xs / np.sqrt(3), ys / np.sqrt(3), strict=True):
        strain = np.zeros((3, 8))
        strain[0, 0::2] = strain[2, 1::2] = xs * (1 + ys * eta) / 2
        strain[1, 1::2] = strain[2, 0::2] = ys * (1 + xs * xi) / 2
        element += strain.T @ solid @ strain / 4
        coupling += strain.T @ solid / 4

    height, width = cell.shape
    density = np.where(cell[::-1], 1.0, void)
    y, x = np.nonzero(density)
    weights = density[y, x, None, None]
    corners = (y[:, None] + (ys > 0)) % height * width + (x[:, None] + (xs > 0)) % width
    used, corners = np.unique(corners, return_inverse=True)
    unknowns = (2 * corners.reshape(-1, 4, 1) + [0, 1]).reshape(-1, 8)
    indices = np.repeat(unknowns, 8, axis=1).ravel(), np.tile(unknowns, 8).ravel()
    matrix = sparse.csc_array(((weights * element).ravel(), indices), shape=(2 * len(used),) * 2)
    loads = np.zeros((2 * len(used), 3))
    np.add.at(loads, unknowns, weights * coupling)
    return matrix, loads, density.sum()


def textbook_stiffness(cell, solid):
    """Every pixel meshed, void at 1e-9, and one node held."""
    matrix, loads, amount = assemble(cell, solid, void=1e-9)
    return (amount * solid - loads[2:].T @ splu(matrix[2:, 2:]).solve(loads[2:])) / cell.size


def solid_only_stiffness(cell, solid):
    """Only solid meshed, a symmetric factorization, and weak springs to hold loose parts."""
    matrix, loads, amount = assemble(cell, solid)
    matrix += 1e-13 * solid[0, 0] * sparse.eye_array(len(loads), format="csc")
    factors = splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return (amount * solid - loads.T @ factors.solve(loads)) / cell.size


def exact_stiffness(cell, solid):
    """Void exactly empty and free motions projected out. Dense, so for small cells only."""
    matrix, loads, amount = assemble(cell, solid)
    values, modes = np.linalg.eigh(matrix.toarray())
    strained = values > 1e-12 * solid[0, 0]
    work = modes[:, strained].T @ loads
    return (amount * solid - work.T @ (work / values[strained, None])) / cell.size
