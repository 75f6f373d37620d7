"""How much side wall each part of a block shows. It is none straight under the camera, and grows in proportion."""

from dataclasses import dataclass, replace

import numpy as np

from gust_train.imaging.edges import Edges, cell_numbers, sectors
from gust_train.imaging.lattice import Lattice, design_shape, within_lattice
from gust_train.imaging.pose import FINE, Pose, pixel_centres, projected

# Fine pixels of taper that a flat view of a real block may show.
_LEAST_TAPER = 0.15
_TILT_DOUBT = 0.15
_LEAST_SIGNIFICANCE, _LEAST_POINTS = 6, 200
_DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(4) * np.pi / 4])
# A steep view: the foreshortening, and the fine pixels of wall, that no printer's own lopsidedness reaches.
_STEEP_SHORTENING, _STEEP_WALL = 0.004, 1.6
_FAR = 1000.0
_BY_PICTURE = "estimated from the picture"


@dataclass(frozen=True)
class Walls:
    nadir: np.ndarray
    """The point of the block's plane that lies straight under the camera."""
    rate: float
    """The block's thickness over the camera's height."""
    basis: str

    def at(self, points: np.ndarray) -> np.ndarray:
        """From the foot of a wall to its top, as seen, in cells."""
        return self.rate * (points - self.nadir)

    def removed_from(self, edges: Edges, pose: Pose) -> Edges:
        """The edges of a silhouette, moved in to those of the section halfway up."""
        points, normals = edges.on(pose)
        excess = np.abs(np.einsum("ij,ij->i", self.at(points), normals)) / 2
        return replace(edges, points=edges.points - edges.normals * excess[:, None] * pose.cell_pixels())


def walls_by_camera(lattice: Lattice, grid: int, focal_pixels: float, thickness: float) -> Walls:
    """`thickness` is in cells. The camera is taken as level unless the block tapers clearly."""
    pose = lattice.pose
    focal, horizon = focal_pixels / pose.half_diagonal, pose.homography[2]
    inverse = np.linalg.inv(pose.homography)
    taper = FINE * (grid / 2) ** 2 * float(np.hypot(*inverse[2, :2]) / abs(inverse[2, 2]))
    tilted = taper > max(_LEAST_TAPER, 2.5 * lattice.doubt)
    centre, below = projected(inverse, np.zeros(2)), np.zeros(2)
    if tilted:
        below = focal**2 * horizon[:2] / horizon[2]
        # A lens tapers a block much as a tilt does, so the tilt is known only roughly. The block gets the doubt.
        below *= np.clip(centre @ below / (below @ below), 1 - _TILT_DOUBT, 1 + _TILT_DOUBT)
    distance = np.hypot(focal, np.linalg.norm(centre)) * pose.half_diagonal / pose.cell_pixels()
    return Walls(projected(pose.homography, below), thickness / float(distance), "from the focal length and thickness")


def walls_by_picture(lattice: Lattice, edges: Edges, field: np.ndarray, grid: int) -> Walls | None:
    """From struts that look thicker the further they lie from one point, and only across the line to it.

    What a printer could do is set aside: any growth of a whole cell, and of one direction in all cells. So this is
    the least wall that explains the picture, and None where none stands out.
    """
    points, seen = within_lattice(edges, lattice.pose, grid).on(lattice.pose)
    if len(points) < _LEAST_POINTS:
        return None
    distances, normals = design_shape(field, grid)(points)
    usable = (np.einsum("ij,ij->i", seen, normals) > 0.7) & (np.abs(distances - lattice.growth) < 6)
    if usable.sum() < _LEAST_POINTS:
        return None
    cells, distances, normals = cell_numbers(points[usable], grid), distances[usable], normals[usable]
    if steep := _steep_view(lattice.unframed, cells, distances, normals):
        return steep
    swelling = _swelling(cells, distances, normals, grid)
    known = np.isfinite(swelling)
    cell, direction = np.nonzero(known)
    nuisance = np.column_stack([np.eye(grid**2)[cell], np.eye(4)[direction]])
    spare = len(cell) - np.linalg.matrix_rank(nuisance) - 3 if len(cell) else 0
    if spare < 4:
        return None
    nadirs = pixel_centres(grid / 2 + 0.5, 24).reshape(-1, 2)
    centres = pixel_centres(grid / 2, grid).reshape(-1, 2)
    patterns = FINE / 2 * np.abs(np.einsum("nij,ij->in", centres[cell] - nadirs[:, None], _DIRECTIONS[direction]))
    both = np.column_stack([swelling[known], patterns])
    both -= nuisance @ (np.linalg.pinv(nuisance) @ both)
    seen, patterns = both[:, 0], both[:, 1:]
    sizes = np.linalg.norm(patterns, axis=0) + 1e-9
    explained = seen @ patterns / sizes
    best = int(explained.argmax())
    noise = np.sqrt(max(seen @ seen - explained[best] ** 2, 0) / spare + 0.02**2)
    if explained[best] < _LEAST_SIGNIFICANCE * noise:
        return None
    return Walls(nadirs[best].astype(float), float(explained[best] / sizes[best]), _BY_PICTURE)


def _swelling(cells: np.ndarray, distances: np.ndarray, normals: np.ndarray, grid: int) -> np.ndarray:
    """`(cells, 4)`: growth in fine pixels along each direction. Opposite edges are averaged, to cancel shifts."""
    groups = 8 * cells + sectors(normals)
    counts, sums = (np.bincount(groups, each, 8 * grid**2).reshape(-1, 8) for each in (None, distances))
    means = np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts >= max(4, 0.2 * counts.mean()))
    return (means[:, :4] + means[:, 4:]) / 2


def _steep_view(pose: Pose, cells: np.ndarray, distances: np.ndarray, normals: np.ndarray) -> Walls | None:
    """A block that is foreshortened along the very direction in which its struts look much thicker."""
    _, (long, short), (_, slant) = np.linalg.svd(pose.jacobian())
    if 1 - short / long < _STEEP_SHORTENING:
        return None
    terms = np.column_stack([np.abs(normals @ slant) / 2, np.ones(len(normals)), normals])
    # The ridge says "no wall" where the design's edges have too few directions to tell it from growth.
    inverse = np.linalg.inv(terms.T @ terms + len(terms) * np.diag([1e-3, 0, 1e-6, 1e-6]))
    fit = inverse @ terms.T @ distances
    doubt = np.linalg.norm(np.bincount(cells, (terms @ inverse[0]) * (distances - terms @ fit)))
    return (
        Walls(_FAR * slant, float(fit[0]) / FINE / _FAR, _BY_PICTURE) if fit[0] > max(_STEEP_WALL, 5 * doubt) else None
    )
