"""Watertight meshes of outlines, and binary STL."""

from pathlib import Path
from typing import NamedTuple

import manifold3d
import numpy as np

from gust_train.printing.outlines import Outline

# Readers take a file that starts with "solid" for the text form.
_STL_HEADER = b"GUST block, in millimetres".ljust(80)
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


class Mesh(NamedTuple):
    vertices: np.ndarray
    """`(vertices, 3)` in millimetres."""
    triangles: np.ndarray
    """`(triangles, 3)` indices, anticlockwise from outside."""


def extrude(outline: Outline, thickness_mm: float) -> Mesh:
    """The prism from z = 0 up. Its faces and walls share their vertices."""
    points = np.concatenate(outline)
    count = len(points)
    face = _without_flat(np.array(manifold3d.triangulate(outline), np.int64), points)
    here, ends = np.arange(count), np.cumsum([len(ring) for ring in outline])
    after = here + 1
    after[ends - 1] = np.append(0, ends[:-1])
    walls = np.column_stack([here, after, after + count, here, after + count, here + count]).reshape(-1, 3)
    vertices = np.column_stack([np.tile(points, (2, 1)), np.repeat([0, thickness_mm], count)])
    return Mesh(vertices, np.concatenate([face[:, ::-1], face + count, walls]))


def _without_flat(triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points in a row can give a triangle without area, which slicers flag. Flip its long edge away, in place."""
    while True:
        edges = points[np.roll(triangles, -1, axis=1)] - points[triangles]
        flat = edges[:, 0, 0] * edges[:, 1, 1] == edges[:, 0, 1] * edges[:, 1, 0]
        flipped = False
        for index in np.flatnonzero(flat):
            start, end, middle = np.roll(triangles[index], -np.abs(edges[index]).sum(axis=1).argmax())
            sharing = np.flatnonzero((triangles == start).any(axis=1) & (triangles == end).any(axis=1) & ~flat)
            for neighbour in sharing[:1]:
                apex = triangles[neighbour].sum() - start - end
                triangles[index], triangles[neighbour] = (middle, start, apex), (end, middle, apex)
                flat[index], flipped = False, True
        if not flipped:
            return triangles


def write_stl(mesh: Mesh, path: Path) -> None:
    corners = mesh.vertices[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets = np.zeros(len(corners), _STL_FACET)
    facets["corners"] = corners
    facets["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(min=1e-300)
    path.write_bytes(_STL_HEADER + len(facets).to_bytes(4, "little") + facets.tobytes())
