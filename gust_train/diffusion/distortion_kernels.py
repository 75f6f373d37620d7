"""The kinds of distortion whose strengths are fitted. A few weights need far fewer cells than a whole covariance."""

from functools import cache

import torch
from torch import Tensor

from gust_train.diffusion.distortion import ORDERS, SIZE, legendre
from gust_train.synthesis.warps import bernstein

_POINTS = 64


@cache
def kernels() -> Tensor:
    """`(kinds, SIZE, SIZE)` covariances of unit trace.

    For each direction, stationary fields from an eighth of a cell long to a plain shift, and free-form
    deformations; then a turn, a change of scale, and growth.
    """
    positions = torch.arange(_POINTS).double()
    onto = torch.linalg.pinv(legendre(positions, _POINTS))
    lines = [torch.exp(-0.5 * ((positions[:, None] - positions) / length) ** 2) for length in (8, 14, 28, 1e4)]
    lines += [bernstein(positions, _POINTS, points) @ bernstein(positions, _POINTS, points).T for points in (2, 4, 6)]
    found, nothing = [], torch.zeros(ORDERS**2, ORDERS**2)
    for line in lines:
        short = (onto @ line @ onto.T).contiguous()
        plane = torch.kron(short, short)
        found += [torch.block_diag(*parts, torch.zeros(1)) for parts in ((plane, nothing), (nothing, plane))]
    turn, scale, growth = torch.zeros(3, SIZE).double()
    turn[1], turn[ORDERS**2 + ORDERS] = 1, -1
    scale[ORDERS], scale[ORDERS**2 + 1] = 1, 1
    growth[-1] = 1
    stacked = torch.stack(found + [torch.outer(mode, mode) for mode in (turn, scale, growth)])
    return stacked / stacked.diagonal(dim1=1, dim2=2).sum(1)[:, None, None]


def covariance_factor(weights: Tensor) -> Tensor:
    return torch.linalg.cholesky(torch.tensordot(weights, kernels(), 1) + 1e-8 * torch.eye(SIZE))
