import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import gust_train as gust
from gust_train.geometry.block import Block
from gust_train.printing.meshes import extrude
from gust_train.printing.outlines import block_outline, signed_area

ROW, COLUMN = np.indices((16, 16))
RADIUS = np.hypot(*np.indices((64, 64)) - 31.5)
AWKWARD = {
    "empty": ROW < 0,
    "full": ROW >= 0,
    "checkerboard": (ROW + COLUMN) % 2 == 0,
    "coarse checkerboard": (ROW // 4 + COLUMN // 4) % 2 == 0,
    "one-pixel struts": (ROW == 5) | (COLUMN == 0),
    "one-pixel gaps": (ROW != 5) & (COLUMN != 0),
    "diagonal": ROW == COLUMN,
    "speck": (ROW == 7) & (COLUMN == 7),
    "nested islands": np.maximum(abs(ROW - 8), abs(COLUMN - 8)) % 2 == 0,
}


def sound_mesh(field, block):
    """Rebuilt from bare 32-bit triangles, as a reader of STL sees it."""
    outline = block_outline(field, block)
    vertices, triangles = extrude(outline, block.thickness_mm)
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(vertices[triangles].astype(np.float32)))
    assert len(mesh.vertices) == len(vertices)
    assert mesh.is_volume and mesh.area_faces.min() > 0
    assert shapely.multilinestrings([shapely.linearrings(ring) for ring in outline]).is_simple
    # Folded triangles would cover more than the outline holds.
    flat = mesh.area_faces[np.ptp(mesh.triangles[..., 2], axis=1) == 0].sum()
    assert flat == pytest.approx(2 * sum(map(signed_area, outline)), rel=1e-6)
    return mesh


def solid_share(solid, block):
    lattice = shapely.box(*block.lattice)
    return solid.intersection(lattice).area / lattice.area


@pytest.fixture(scope="module")
def check_faithful(section, pixels_of):
    def check_faithful(design, bias):
        block = Block(5, grid=2)
        solid, lattice = section(sound_mesh(design - 0.5, block)), np.tile(design, (2, 2)) > 0
        assert np.array_equal(pixels_of(solid, block, len(design)), lattice)
        mostly = pixels_of(solid, block, len(design), samples=3) > 0.5
        assert (mostly & lattice).sum() >= 0.99 * (mostly | lattice).sum()
        assert solid_share(solid, block) == pytest.approx(design.mean(), abs=bias)

    return check_faithful


def test_a_section_gives_back_generated_designs(check_faithful):
    for design in gust.designs(8, seed=2).nominal:
        check_faithful(design, bias=0.001)


@pytest.mark.parametrize("name", ["ideal-2d", "metaset-2d"])
def test_a_section_gives_back_public_designs(name, shared_data, check_faithful):
    for design in np.load(shared_data / name / "cells.npz")["cells"][::25]:
        check_faithful(design, bias=0.001)


@pytest.mark.parametrize("name", AWKWARD)
def test_a_section_gives_back_awkward_designs(name, check_faithful):
    check_faithful(AWKWARD[name], bias=0.005)


@given(st.integers(1, 9).flatmap(lambda side: arrays(bool, (side, side), fill=st.nothing())), st.integers(1, 3))
def test_any_pixels_give_a_sound_mesh_with_the_same_centres(section, pixels_of, design, grid):
    block = Block(3, grid)
    solid = section(sound_mesh(design - 0.5, block))
    assert np.array_equal(pixels_of(solid, block, len(design)), np.tile(design, (grid, grid)))


@given(arrays(float, (5, 5), elements=st.floats(-1, 1, width=16), fill=st.nothing()))
def test_any_field_gives_a_sound_mesh_with_the_same_centres(section, pixels_of, field):
    block = Block(3, 2)
    assert np.array_equal(pixels_of(section(sound_mesh(field, block)), block, 5), np.tile(field > 0, (2, 2)))


@pytest.mark.parametrize("width", [1, 2, 5])
def test_straight_struts_keep_their_width_and_corners(width):
    *holes, _ = block_outline(((width > ROW) | (width > COLUMN)) - 0.5, Block(16, 2))
    assert [len(hole) for hole in holes] == [4] * 4
    assert [signed_area(hole) for hole in holes] == [-((16 - width) ** 2)] * 4


@pytest.mark.parametrize("slope", [1, 2, 4])
def test_slanted_struts_keep_their_width(slope, section):
    rows, columns = np.indices((32, 32))
    block = Block(32, 3, frame_mm=1)
    solid = section(sound_mesh(((slope * rows + columns) % 32 < 3 * slope) - 0.5, block))
    cuts = [shapely.get_parts(solid & shapely.LineString([(x, 33), (x, 65)])) for x in np.linspace(40, 44, 13)]
    assert [sum(part.length for part in cut) for cut in cuts] == pytest.approx([3 * slope] * 13, abs=0.02 * slope)


def test_a_pixelated_circle_comes_out_round():
    hole, _ = block_outline((RADIUS > 20.3) - 0.5, Block(64, 1, frame_mm=1))
    assert np.hypot(*(hole - 33).T).std() < 0.12
    assert shapely.LinearRing(hole).length == pytest.approx(2 * np.pi * 20.3, rel=0.01)


@pytest.mark.parametrize("radius", [10.1, 10.2, 10.3])
def test_a_graded_field_is_followed_between_pixels(radius):
    hole, _ = block_outline(RADIUS - radius, Block(64, 1, frame_mm=1))
    assert np.abs(np.hypot(*(hole - 33).T) - radius).max() < 0.05
