"""Plain ways to do GUST's work with other libraries."""

import runpy
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy import ndimage, sparse, special
from threadpoolctl import threadpool_limits

from benchmarks.timing import ROOT, timed
from gust_train.mechanics.material import DEFAULT_MATERIAL

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]
_REFERENCE = runpy.run_path(str(ROOT / "tests" / "mechanics" / "reference.py"))
textbook_stiffness: Solver = _REFERENCE["textbook_stiffness"]
solid_only_stiffness: Solver = _REFERENCE["solid_only_stiffness"]


def cholmod_stiffness(cell: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """As `solid_only_stiffness`, with a supernodal Cholesky factorization."""
    from cvxopt import cholmod, matrix, spmatrix

    assembled, loads, amount = _REFERENCE["assemble"](cell, solid)
    lower = sparse.tril(assembled + 1e-13 * solid[0, 0] * sparse.eye_array(len(loads)), format="coo")
    solution = matrix(loads)
    cholmod.linsolve(spmatrix(lower.data, lower.row.astype(int), lower.col.astype(int)), solution)
    return (amount * solid - loads.T @ np.array(solution)) / cell.size


def library_solvers() -> dict[str, Solver]:
    """CHOLMOD takes part where the package cvxopt is installed."""
    solvers = {"solid only, symmetric `splu`": solid_only_stiffness}
    return solvers | ({"solid only, CHOLMOD": cholmod_stiffness} if find_spec("cvxopt") else {})


def solved(solver: Solver, cells: np.ndarray) -> np.ndarray:
    return np.array([solver(cell, DEFAULT_MATERIAL.stiffness()) for cell in cells])


def timed_on_one_core(solver: Solver, cells: np.ndarray) -> tuple[float, np.ndarray]:
    with threadpool_limits(1):
        return timed(partial(solved, solver, cells))


def deformed_with_scipy(designs: np.ndarray, copies: int) -> np.ndarray:
    """The process `paper-source`, cell by cell. It warps the pixels, and so is spared GUST's distance fields."""
    generator, side = np.random.default_rng(0), designs.shape[1]
    share, orders = np.linspace(0, 1, side)[:, None], np.arange(6)
    basis, grid = special.comb(5, orders) * share**orders * (1 - share) ** (5 - orders), np.mgrid[:side, :side]
    cells = np.empty((len(designs), copies, side, side), np.uint8)
    for design, own in zip(designs, cells, strict=True):
        pixels = design.astype(float)
        for cell in own:
            moves = basis @ generator.normal(0, 6, (2, 6, 6)) @ basis.T
            cell[:] = ndimage.map_coordinates(pixels, grid - moves, order=1, mode="grid-wrap") > 0.5
    return cells.reshape(-1, side, side)
