import numpy as np
import pytest
import shapely
import trimesh


@pytest.fixture(scope="session")
def letter():
    """A design that every turn and mirror image changes."""
    design = np.zeros((16, 16), np.uint8)
    design[:3] = design[:, :3] = design[7:10, :9] = 1
    return design


@pytest.fixture(scope="session")
def section():
    def section(mesh):
        """The solid at half height, cut by a library that had no part in making the mesh."""
        segments = trimesh.intersections.mesh_plane(mesh, (0, 0, 1), mesh.bounds.mean(axis=0))
        solid = shapely.build_area(shapely.multilinestrings(segments[..., :2].round(9)))
        shapely.prepare(solid)
        return solid

    return section


@pytest.fixture(scope="session")
def pixels_of():
    def pixels_of(solid, block, side, samples=1):
        """The share of solid in each pixel of the lattice, with row 0 at the top."""
        count = block.grid * side
        along = block.frame_mm + (np.arange(count * samples) + 0.5) * block.cell_mm / side / samples
        inside = shapely.contains_xy(solid, along[None], along[::-1, None])
        return inside.reshape(count, samples, count, samples).mean(axis=(1, 3))

    return pixels_of
