"""Reading the cells of a block that has been placed."""

import cv2
import numpy as np

from gust_train.imaging.cutting import cut_cells
from gust_train.imaging.faults import CLIPPED, blur_of_cells, odd_shades
from gust_train.imaging.lattice import design_shape, fit_lattice, within_lattice
from gust_train.imaging.overrides import Correction
from gust_train.imaging.photos import Photo
from gust_train.imaging.placing import Placing
from gust_train.imaging.pose import FINE, Pose, pixel_centres
from gust_train.imaging.recognition import Library
from gust_train.imaging.repeats import small_shares
from gust_train.imaging.rim import fit_rim
from gust_train.imaging.settings import Settings
from gust_train.imaging.sighting import OUTER, Reading
from gust_train.imaging.walls import Walls, walls_by_camera, walls_by_picture


def read_block(
    photo: Photo, placing: Placing, library: Library, settings: Settings, told: Correction
) -> tuple[Reading, Pose]:
    grid, resolution, patch, edges = settings.grid, settings.resolution, placing.patch, placing.edges
    lattice, design = placing.lattice, placing.matches[0].design
    field = library.fields[design]
    walls: Walls | None
    if photo.focal_pixels and settings.thickness_mm and settings.cell_mm:
        walls = walls_by_camera(lattice, grid, photo.focal_pixels, settings.thickness_mm / settings.cell_mm)
    else:
        walls = walls_by_picture(lattice, edges, field, grid)
    # In a silhouette a wall is as dark as the top. Lit from the front it may have any shade, and is left as it is.
    silhouette = walls if patch.dark else None
    if silhouette:
        edges = silhouette.removed_from(edges, lattice.pose)
        rim = fit_rim(placing.rim.pose, placing.rim.half, edges) if placing.rim.straight else placing.rim
        lattice = fit_lattice(lattice.pose, lattice.growth, rim, edges, field, grid)
    pose = lattice.pose

    blurs = blur_of_cells(edges, pose, grid)
    blur = float(np.median(blurs))
    shares = cut_cells(patch, pose, grid, resolution, blur, silhouette)
    glare, holes = odd_shades(patch, pose, field + lattice.growth, grid, blur)
    centres = pixel_centres(grid / 2, grid)
    wall = resolution * np.linalg.norm(walls.at(centres), axis=2) if walls else np.zeros((grid, grid))

    faults = np.full((grid, grid), "", object)
    faults[holes] = "grey hole: it may not go through"
    faults[glare] = "glare"
    for name, sizes, limit in (("blur", resolution * blurs, settings.max_blur), ("side wall", wall, settings.max_wall)):
        faults[sizes > limit] = [f"{name}: {size:.2f} pixels, over {limit:g}" for size in sizes[sizes > limit]]
    faults[_cut_off(pose, grid)] = "outside the photo"
    reasons = np.where(settings.wanted, faults, OUTER)
    for cell in told.keep:
        reasons[cell] = ""
    for cell in told.drop:
        reasons[cell] = "dropped by an override"

    points = pose.to_block(within_lattice(edges, pose, grid).points[:4000])
    error = float(np.sqrt(np.mean(design_shape(field, grid)(points)[0] ** 2))) / FINE if len(points) else 0.0
    return Reading(
        design,
        (shares > 0.5).view(np.uint8),
        small_shares(shares),
        reasons,
        faults == "",
        _orientation(placing, told),
        walls.basis if walls else None,
        error,
        pose.cell_pixels(),
    ), pose


def is_overexposed(placing: Placing, grid: int) -> bool:
    """Whether most of the lighter phase is clipped, so that half intensity lies too near the darker."""
    patch, points = placing.patch, placing.lattice.pose.to_photo(pixel_centres(grid / 2, 97))
    lighter = (patch.sample(patch.share, points) > 0.5) != patch.dark
    clipped = patch.sample(patch.brightest, points, cv2.INTER_NEAREST) > CLIPPED
    return bool((clipped & lighter).sum() > 0.5 * lighter.sum())


def cell_corners(pose: Pose, grid: int) -> np.ndarray:
    """`(grid + 1, grid + 1, 2)`, in the photo."""
    return pose.to_photo(pixel_centres((grid + 1) / 2, grid + 1))


def _cut_off(pose: Pose, grid: int) -> np.ndarray:
    corners, slack = cell_corners(pose, grid), 0.5 + pose.cell_pixels() / FINE
    out = ((corners < -slack) | (corners > np.array(pose.size) - 1 + slack)).any(axis=2)
    return out[1:, 1:] | out[1:, :-1] | out[:-1, 1:] | out[:-1, :-1]


def _orientation(placing: Placing, told: Correction) -> str:
    orientation = placing.matches[0].orientation
    steps = ["mirrored"] * (orientation >= 4) + [f"turned {90 * (orientation % 4)}°"] * (orientation % 4 > 0)
    done = " and ".join(steps) or "as in the photo"
    if told.orientation is not None:
        return f"{done}, by an override"
    if orientation == placing.mark:
        return f"{done}, by the mark"
    return f"{done}, by the design" if orientation or placing.mark is not None else done
