"""Kernel sizes by kernel-density likelihood and differential evolution, as in section 4.4 of the paper."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import optimize, special

from gust_train.baselines.morphology import MorphologyLaw, dilated, eroded, outcomes
from gust_train.geometry.cellset import CellSet

# A kernel of one pixel leaves the design as it is, which is an outcome of its own.
_SMALLEST_KERNEL, _LARGEST_KERNEL = 2, 17


def fit_morphology(cells: CellSet, seed: int) -> MorphologyLaw:
    """Each outcome's share is that of the true cells which are nearer to it than to the other two."""
    stacks = [cells.cells_of(index) for index in range(len(cells.nominal))]
    width = _density_width(stacks)
    dilation, erosion = (_likeliest_size(operate, cells, stacks, width, seed) for operate in (dilated, eroded))
    nearest = [
        _differences(own, stack).min(1).argmin(0)
        for own, stack in zip(outcomes(cells, dilation, erosion), stacks, strict=True)
    ]
    shares = np.bincount(np.concatenate(nearest), minlength=3) / len(cells.fabricated)
    return MorphologyLaw(
        dilation_size=dilation, erosion_size=erosion, dilation_share=shares[1], erosion_share=shares[2]
    )


def _differences(shapes: np.ndarray, stack: np.ndarray) -> np.ndarray:
    """`(..., n)`: in how many pixels each of `shapes` `(..., H, W)` differs from each of `stack` `(n, H, W)`."""
    first, second = (np.packbits(pixels.reshape(*pixels.shape[:-2], -1), axis=-1) for pixels in (shapes, stack))
    return np.bitwise_count(first[..., None, :] ^ second).sum(-1, dtype=float)


def _density_width(stacks: list[np.ndarray]) -> float:
    """Twice the squared bandwidth: the median squared distance from a cell to the nearest other of its design.

    Much narrower, and one cell decides the likelihood; much wider, and only the mean cell does.
    """
    nearest = [np.sort(_differences(stack, stack))[:, 1] for stack in stacks if len(stack) > 1]
    return max(float(np.median(np.concatenate(nearest))), 1.0) if nearest else 1.0


def _likeliest_size(
    operate: Callable[[np.ndarray, int, bool], np.ndarray],
    cells: CellSet,
    stacks: list[np.ndarray],
    width: float,
    seed: int,
) -> int:
    @cache
    def loss(size: int) -> float:
        shapes = operate(cells.nominal, size, cells.periodic)
        return -sum(
            special.logsumexp(-_differences(own, stack) / width) for own, stack in zip(shapes, stacks, strict=True)
        )

    found = optimize.differential_evolution(
        lambda point: loss(round(point[0])),
        [(_SMALLEST_KERNEL, _LARGEST_KERNEL)],
        integrality=[True],
        popsize=2 * _LARGEST_KERNEL,
        maxiter=20,
        polish=False,
        rng=seed % 2**64,
    )
    return round(found.x[0])
