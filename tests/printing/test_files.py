import csv
import re
from xml.etree import ElementTree

import ezdxf
import lib3mf
import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import gust_train as gust
from gust_train.printing.names import file_stem, shown_name

NAMES = ["../../up", "Cell", "cell", "CON", "", '<b a="1">&\x00\n0\nEOF', "é" * 300, "=A1", "\ud800\uffff"]
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def written(letter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("order")
    designs = gust.CellSet([letter, letter.T], name=["f", "g"])
    return gust.plate(designs, 4, grid=3, thickness_mm=2.5, copies=3, plate_mm="40x35", out=folder), folder


@pytest.fixture
def check_upright(written, letter, pixels_of):
    def check_upright(solid):
        block = written[0].block
        assert solid.bounds == pytest.approx((0, 0, 15, 15))
        assert np.array_equal(pixels_of(solid, block, 16), np.tile(letter, (3, 3)))
        missing = shapely.box(0, 0, 15, 15) - shapely.box(*block.lattice) - solid
        assert missing.bounds == pytest.approx(block.notch)

    return check_upright


def read_3mf(path):
    """The unit and the placed meshes, by the format's reference library."""
    model = lib3mf.get_wrapper().CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(True)
    reader.ReadFromFile(str(path))
    assert reader.GetWarningCount() == 0 and model.GetUnit() == lib3mf.ModelUnit.MilliMeter
    items, placed = model.GetBuildItems(), []
    while items.MoveNext():
        item = items.GetCurrent()
        source = model.GetMeshObjectByID(item.GetObjectResourceID())
        assert source.IsManifoldAndOriented()
        matrix = np.array([list(row) for row in item.GetObjectTransform().Fields])
        vertices = np.array([list(vertex.Coordinates) for vertex in source.GetVertices()]) @ matrix[:3] + matrix[3]
        triangles = [list(triangle.Indices) for triangle in source.GetTriangleIndices()]
        placed.append((source.GetName(), trimesh.Trimesh(vertices, triangles)))
    return placed


def test_stl_is_a_closed_upright_solid_of_the_right_volume(written, letter, section, check_upright):
    order, folder = written
    mesh = trimesh.load_mesh(folder / "0-f.stl")
    assert mesh.is_volume and mesh.bounds[:, 2] == pytest.approx([0, 2.5])
    area = 15**2 - 12**2 * (1 - letter.mean()) - shapely.box(*order.block.notch).area
    assert mesh.volume == pytest.approx(2.5 * area, rel=1e-4)
    check_upright(section(mesh))
    with (folder / "0-f.stl").open("rb") as stream:
        assert trimesh.exchange.stl.load_stl_binary(stream)["face_normals"] == pytest.approx(mesh.face_normals)


def test_3mf_has_each_block_where_the_table_says(written, section, check_upright):
    order, folder = written
    with (folder / "blocks.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert len(rows) == 6 and len(order.plates) == 2
    for number in "12":
        here = [row for row in rows if row["plate"] == number]
        for row, (name, mesh) in zip(here, read_3mf(folder / f"plate-{number}.3mf"), strict=True):
            corner = np.array([float(row["x_mm"]), float(row["y_mm"]), 0])
            assert name == f"{row['design']} {row['name']}" and mesh.bounds[0] == pytest.approx(corner)
            assert mesh.is_volume and mesh.volume == pytest.approx(trimesh.load_mesh(folder / row["file"]).volume)
            if row["name"] == "f":
                check_upright(section(mesh.apply_translation(-corner)))


def test_svg_is_in_millimetres_and_upright(written, check_upright):
    root = ElementTree.parse(written[1] / "0-f.svg").getroot()
    assert [root.get(key) for key in ("width", "height", "viewBox")] == ["15mm", "15mm", "0 0 15 15"]
    rings = re.findall("M([^Z]*)Z", root.find(f"{SVG}path").get("d"))
    points = [np.array([pair.split(",") for pair in ring.split()], float) * (1, -1) + (0, 15) for ring in rings]
    check_upright(shapely.build_area(shapely.multilinestrings([shapely.linearrings(ring) for ring in points])))


def test_dxf_is_in_millimetres_and_cuts_the_rim_last(written, check_upright):
    drawing = ezdxf.readfile(written[1] / "0-f.dxf")
    assert drawing.header["$INSUNITS"] == 4 and not drawing.audit().has_errors
    assert all(line.closed and not line.has_arc for line in drawing.modelspace())
    *holes, rim = (line.get_points("xy") for line in drawing.modelspace())
    check_upright(shapely.Polygon(rim, holes))


def test_names_stay_text(letter, tmp_path):
    order = gust.plate(gust.CellSet([letter] * len(NAMES), name=NAMES), 4, grid=1, copies=1, out="a/b/out")
    folder = tmp_path / "a/b/out"
    assert {path.parent for path in tmp_path.rglob("*") if path.is_file()} == {folder}
    assert len({path.name.casefold() for path in folder.glob("*.stl")}) == len(NAMES)
    assert read_3mf(folder / "plate-1.3mf")[5][0] == '5 <b a="1">&\ufffd 0 EOF'
    for part in order.parts:
        assert ElementTree.parse(folder / f"{part.stem}.svg").findtext(f"{SVG}title") == part.name
    assert "<b a=" not in (folder / "sheet.html").read_text(encoding="utf-8")
    assert gust.read_designs(folder).name.tolist() == NAMES


@given(st.text(st.characters(exclude_categories=()), max_size=300))
def test_any_name_is_fit_for_files_and_xml(name):
    stem = file_stem(7, 12, name)
    assert re.fullmatch(r"07(-[\w-]+)?", stem) and len(stem.encode()) < 200
    element = ElementTree.Element("part", name=shown_name(name))
    assert ElementTree.fromstring(ElementTree.tostring(element)).get("name") == shown_name(name)
