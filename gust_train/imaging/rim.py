"""A block's outer edge. Where it is straight it shows perspective and lens, whatever the printer did to the cells."""

from dataclasses import dataclass

import numpy as np

from gust_train.geometry.block import Block
from gust_train.imaging.adjustment import PERSPECTIVE_AND_LENS, adjust
from gust_train.imaging.edges import Edges, sectors
from gust_train.imaging.patch import Patch
from gust_train.imaging.pose import FINE, ORIENTATIONS, Pose, orientation_matrix

# Fine pixels.
_REACHES = [8, 5, 3, 2, 1.2, 0.8, 0.8]
_MOST_ROUGHNESS = 0.2
_LEAST_POINTS_A_SIDE = 12


@dataclass(frozen=True)
class Rim:
    pose: Pose
    """In it, the rim is the square from `-half` to `half`."""
    half: float
    straight: bool


def fit_rim(rough: Pose, half: float, edges: Edges) -> Rim:
    def square(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        across = np.abs(points[:, :1]) > np.abs(points[:, 1:])
        return FINE * (np.abs(points).max(axis=1) - half), np.sign(points) * np.hstack([across, ~across])

    points, seen = edges.on(rough)
    distances, normals = square(points)
    near = edges[(np.abs(distances) < _REACHES[0]) & (np.einsum("ij,ij->i", seen, normals) > 0.95)][:2000]
    sides = sectors(square(rough.to_block(near.points))[1]) // 2 if len(near.points) else np.zeros(0, int)
    if np.bincount(sides, minlength=4).min() < _LEAST_POINTS_A_SIDE:
        return Rim(rough, half, straight=False)
    fit = adjust(rough, near, square, PERSPECTIVE_AND_LENS, _REACHES)
    # Without a frame, a strut that runs just inside the rim can outnumber the cut ends that form it.
    outermost = np.array([np.percentile(fit.residuals[sides == side], 90) for side in range(4)])[sides]
    if (behind := (outermost > 1) & (fit.residuals < outermost / 2)).any():
        near, sides = near[~behind], sides[~behind]
        fit = adjust(rough, near, square, PERSPECTIVE_AND_LENS, _REACHES)
    points = fit.pose.to_block(near.points)

    def is_straight(side: int) -> bool:
        on_side = (sides == side) & (fit.residuals > -3)
        return bool(
            on_side.sum() >= _LEAST_POINTS_A_SIDE
            and np.percentile(np.abs(fit.residuals[on_side]), 68) < _MOST_ROUGHNESS
            and np.ptp(points[on_side, 1 - side % 2]) > half
        )

    return Rim(fit.pose, half, straight=True) if all(map(is_straight, range(4))) else Rim(rough, half, straight=False)


def find_mark(patch: Patch, rim: Rim, frame: float) -> int | None:
    """The orientation that brings the notch to its place, if one shows. `frame` is a width in the rim's units."""
    if frame * FINE < 2:
        return None
    block = Block(cell_mm=1, grid=1, frame_mm=1)
    left, floor, right, top = np.array(block.notch) / block.side_mm
    along = np.linspace(left, right, 12)[2:-2]
    depth = frame * (top - floor) * block.side_mm / 2
    notch = np.column_stack([rim.half * (2 * along - 1), np.full(len(along), depth - rim.half)])
    places = np.array([notch @ orientation_matrix(orientation) for orientation in ORIENTATIONS])
    shares = patch.sample(patch.share, rim.pose.to_photo(places)).mean(axis=1)
    lowest, second = np.sort(shares)[:2]
    return int(shares.argmin()) if lowest < 0.35 and second > 0.65 else None
