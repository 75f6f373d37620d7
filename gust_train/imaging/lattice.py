"""One pose for the whole lattice. No cell is aligned on its own, so each keeps the distortion that it has."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from gust_train.imaging import adjustment
from gust_train.imaging.adjustment import Adjustment, Shape, adjust, motions
from gust_train.imaging.edges import Edges, cell_numbers
from gust_train.imaging.pose import FINE, Pose, pixel_centres
from gust_train.imaging.rim import Rim

_FITTED_POINTS = 3000
# Fine pixels. Nearer to the frame, edges are the frame's.
_BORDER = 4
# Fine pixels by which a printer may plausibly set a lattice off centre, and askew, in its frame.
_OFF_CENTRE, _ASKEW = 1.5, 0.6


@dataclass(frozen=True)
class Lattice:
    pose: Pose
    growth: float
    doubt: float
    """The standard error of the pose, in fine pixels; 0 where it rests on a straight rim."""
    unframed: Pose
    """What the cells alone give. A side wall stretches the rim, and not the lattice."""


def design_shape(field: np.ndarray, grid: int) -> Shape:
    """A design's distance field, repeated over a block."""
    smooth = ndimage.gaussian_filter(-field, 0.8, mode="wrap")
    slopes = [np.roll(smooth, -1, axis) - np.roll(smooth, 1, axis) for axis in (1, 0)]
    layers = np.dstack([-field, *slopes])

    def shape(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = ((points.T[:, None] + grid / 2) % 1 * FINE - 0.5).astype(np.float32)
        found = cv2.remap(layers, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)[0]
        return found[:, 0], found[:, 1:] / np.maximum(np.hypot(found[:, 1], found[:, 2]), 1e-6)[:, None]

    return shape


def within_lattice(edges: Edges, pose: Pose, grid: int) -> Edges:
    return edges[np.abs(pose.to_block(edges.points)).max(axis=1) < grid / 2 - _BORDER / FINE]


def fit_lattice(start: Pose, growth: float, rim: Rim, edges: Edges, field: np.ndarray, grid: int) -> Lattice:
    """With as few freedoms as the picture allows. `start` differs from the rim's pose by no perspective or shear."""
    inner = within_lattice(edges, start, grid)[:_FITTED_POINTS]
    if len(inner.points) < 20:
        return Lattice(start, growth, np.inf, start)
    shape, cells = design_shape(field, grid), cell_numbers(start.to_block(inner.points), grid)
    free = adjust(start, inner, shape, adjustment.PERSPECTIVE, [10, 8, 6, 6], growth)
    # Wide enough for every cell to count alike, and narrow enough for defects not to.
    reach = max(2.5, 7 * float(np.median(np.abs(free.residuals))))
    free = adjust(free.pose, inner, shape, adjustment.PERSPECTIVE, [reach] * 2, free.growth)
    probes = pixel_centres(grid / 2, 6).reshape(-1, 2).astype(float)
    moves = FINE * motions(probes)
    doubt = float(np.sqrt(np.einsum("pik,kl,pil->", moves, free.covariance(cells)[:8, :8], moves) / len(probes)))

    def agrees(pose: Pose) -> bool:
        apart = FINE * (pose.to_block(free.pose.to_photo(probes)) - probes)
        shift, strain = np.linalg.norm(apart.mean(axis=0)), np.sqrt(apart.var(axis=0).sum())
        return bool(shift < _OFF_CENTRE + 2 * doubt and strain < _ASKEW + 2 * doubt)

    if rim.straight:
        centred = _centred(start, rim)
        scaled = adjust(centred, inner, shape, adjustment.SCALE_AND_SHIFT, [reach + 2] + [reach] * 3, free.growth)
        centred = _centred(scaled.pose, rim)
        if agrees(centred):
            return Lattice(_on_the_frame(centred, scaled, cells, edges, grid), scaled.growth, 0.0, free.pose)
        shifted = adjust(start, inner, shape, adjustment.STRETCH_AND_SHIFT, [10, 6] + [reach] * 3, free.growth)
        if agrees(shifted.pose):
            return Lattice(shifted.pose, shifted.growth, 0.0, free.pose)
    bent = adjust(free.pose, inner, shape, adjustment.PERSPECTIVE_AND_LENS, [reach] * 3, free.growth)
    best = bent if abs(bent.pose.lens - free.pose.lens) > 3 * np.sqrt(bent.covariance(cells)[8, 8]) else free
    return Lattice(best.pose, best.growth, doubt, free.pose)


def _centred(pose: Pose, rim: Rim) -> Pose:
    """The rim's pose, with the scale and orientation of `pose`."""
    linear = np.linalg.inv(pose.jacobian()) @ rim.pose.jacobian()
    scale = np.sqrt(abs(np.linalg.det(linear)))
    return rim.pose.then(scale * np.round(linear / scale))


def _on_the_frame(pose: Pose, scaled: Adjustment, cells: np.ndarray, edges: Edges, grid: int) -> Pose:
    """Where the cells scatter too much to fix their pitch, the straight edge at which they end does."""
    doubt = FINE * grid / 2 * float(np.sqrt(scaled.covariance(cells)[0, 0]))
    points, normals = edges.on(pose)
    rows, axes = np.arange(len(points)), np.abs(points).argmax(axis=1)
    beyond = FINE * (np.abs(points[rows, axes]) - grid / 2)
    ends = np.sort(beyond[(np.abs(normals[rows, axes]) > 0.97) & (np.abs(beyond) < 3 * doubt + 0.2)])
    if len(ends) < 0.01 * len(points):
        return pose
    counts = np.searchsorted(ends, ends + 0.3) - np.arange(len(ends))
    line = ends[counts.argmax() :][: counts.max()]
    if len(line) < max(0.01 * len(points), 0.4 * len(ends)):
        return pose
    # A frame grows as the cells do, by an amount that is known only roughly.
    trust = doubt**2 / (doubt**2 + 0.05**2 + (0.15 * scaled.growth) ** 2)
    return pose.then(np.eye(2) / (1 + trust * float(np.median(line)) / (FINE * grid / 2)))
