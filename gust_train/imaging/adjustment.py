"""Moving a pose until edges lie on a shape: robust Gauss-Newton steps on their distances."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gust_train.imaging.edges import Edges
from gust_train.imaging.pose import FINE, Pose

Shape = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From points on a block to their distances outside the solid, in fine pixels, and the outward normals there."""

# The unknowns are a homography's eight entries, row by row, and the lens. Each row here is one way to change them.
_ALL = np.eye(9)
PERSPECTIVE_AND_LENS, PERSPECTIVE = _ALL, _ALL[:8]
STRETCH_AND_SHIFT = _ALL[[0, 4, 2, 5]]
SCALE_AND_SHIFT = np.array([_ALL[0] + _ALL[4], _ALL[2], _ALL[5]])

_LEAST_AGREEMENT = 0.6
_USUAL_LENS = 0.1


@dataclass(frozen=True)
class Adjustment:
    pose: Pose
    growth: float
    """How far the edges lie outside the shape, all alike."""
    residuals: np.ndarray
    weights: np.ndarray
    influence: np.ndarray
    """`(points, 9)`: what each point's residual adds to each unknown."""

    def covariance(self, groups: np.ndarray) -> np.ndarray:
        """`(9, 9)`, where points of one group, such as a cell, err together."""
        sums = np.column_stack([np.bincount(groups, column) for column in self.influence.T])
        return sums.T @ sums * len(sums) / max(len(sums) - 4, 1)


def motions(points: np.ndarray) -> np.ndarray:
    """`(points, 2, 8)`: how points move with each entry of a homography near the identity."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    return np.array(
        [[x, y, one, zero, zero, zero, -x * x, -x * y], [zero, zero, zero, x, y, one, -x * y, -y * y]]
    ).transpose(2, 0, 1)


def adjust(
    pose: Pose, edges: Edges, shape: Shape, freedoms: np.ndarray, reaches: list[float], growth: float | None = None
) -> Adjustment:
    """One step for each reach, the distance in fine pixels beyond which an edge counts for nothing.

    With a `growth` to start from, it is fitted too, so that a print that is fat all over does not move the pose.
    """
    grown = growth or 0.0
    for reach in reaches:
        points, seen = edges.on(pose)
        distances, normals = shape(points)
        residuals = distances - grown
        agree = np.einsum("ij,ij->i", seen, normals) > _LEAST_AGREEMENT
        weights = agree * np.maximum(1 - (residuals / reach) ** 2, 0) ** 2
        by_lens = (replace(pose, lens=pose.lens + 1e-4).to_block(edges.points) - points) / 1e-4
        # The mean of both normals: the seen one is noisy, and the shape's has the steps of its pixels.
        along = FINE * (seen + normals) / 2
        slopes = np.column_stack(
            [np.einsum("ij,ijk->ik", along, motions(points)), np.einsum("ij,ij->i", along, by_lens)]
        )
        columns = np.column_stack([slopes @ freedoms.T, np.full(len(points), 0.0 if growth is None else -1.0)])
        prior = np.append(freedoms[:, 8] / _USUAL_LENS**2, 0)
        inverse = np.linalg.inv((columns.T * weights) @ columns + np.diag(prior + 1e-3))
        step = -inverse @ (columns.T @ (weights * residuals) + prior * pose.lens)
        change = step[:-1] @ freedoms
        homography = (np.eye(3) + np.append(change[:8], 0).reshape(3, 3)) @ pose.homography
        pose = replace(pose, homography=homography, lens=float(np.clip(pose.lens + change[8], -0.3, 0.5)))
        grown += float(step[-1])
    residuals = residuals + columns @ step
    influence = (columns * (weights * residuals)[:, None]) @ inverse[:, :-1] @ freedoms
    return Adjustment(pose, grown, residuals, weights, influence)
