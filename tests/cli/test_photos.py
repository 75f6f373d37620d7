import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gust_train as gust
from gust_train.geometry.block import Block
from gust_train.imaging.camera import Camera
from gust_train.imaging.rendering import Specimen, render_photo, save_photo

CAMERA = Camera(size=(800, 700), field_mm=42, blur=0.8)
NAMES = ['<script>alert("x")</script>', "=1+1"]
SEGMENT = ("segment", "--designs", "designs.npz", "--out", "cells.npz")


@pytest.fixture(scope="module")
def shots():
    designs = gust.CellSet(gust.designs(4, seed=1).nominal[[0, 3]], name=NAMES, cell_mm=5, thickness_mm=2)
    cells = gust.synthesize(designs, "resin", 25, block_size=25).fabricated.reshape(2, 25, 64, 64)
    glare = [(), ((1.5, 2.5, 0.3),)]
    specimens = [Specimen(each, Block(5), turn=100, glare=spots) for each, spots in zip(cells, glare, strict=True)]
    return designs, cells, [render_photo([each], CAMERA) for each in specimens]


@pytest.fixture
def true(shots):
    designs, cells, photos = shots
    gust.write_cellset(designs, "designs.npz")
    Path("photos").mkdir()
    for name, pixels in zip(("a&b.jpg", "=c.jpg"), photos, strict=True):
        save_photo(pixels, Path("photos", name), CAMERA)
    return cells


def test_photos_become_a_cell_set_a_page_and_a_table_despite_unusable_ones(run, table, true):
    Path("photos/cut.jpg").write_bytes(Path("photos/=c.jpg").read_bytes()[:9000])
    Path("photos/text.png").write_text("no picture")
    save_photo(np.full((300, 400, 3), 200, np.uint8), "photos/blank.png", CAMERA)
    said = run(*SEGMENT, "photos", "photos/a&b.jpg", "--build", "May")
    assert "17 cells of 2 designs, from 2 blocks in 2 of 6 photos" in said
    cells = gust.read_cells("cells.npz")
    assert cells.name.tolist() == NAMES and cells.cell_mm == 5 and set(cells.build) == {"May"}
    assert set(cells.source[cells.design == 0]) == {"a&b.jpg"} and len(set(cells.block)) == 2
    assert np.mean(cells.cells_of(0) == true[0].reshape(5, 5, 64, 64)[1:4, 1:4].reshape(9, 64, 64)) > 0.998

    rows = table(Path("cells.review.csv"))
    assert sum(row["kept"] == "1" for row in rows) == 17
    assert [(row["photo"], row["name"], row["cell"]) for row in rows if row["reason"] == "glare"] == [
        ("'=c.jpg", "'=1+1", "r3c2")
    ]
    page = Path("cells.review.html").read_text(encoding="utf-8")
    for text in ("r3c2 left out: glare", "damaged or cut short", "no JPEG, PNG", "No block of 5 × 5", "same picture"):
        assert text in page
    assert "<script>" not in page and "&lt;script&gt;" in page and "a&amp;b.jpg" in page
    assert page.count('<use href="#cell-0"') == 25 and page.count('<path class="grid"') == 2
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))


def test_running_again_replaces_the_output_and_a_mistake_keeps_it(run, true):
    run(*SEGMENT, "photos")
    run(*SEGMENT, "photos/a&b.jpg", "--all-cells", "--max-wall", 1)
    before = {path: path.read_bytes() for path in Path().glob("cells*")}
    assert len(before) == 3 and len(gust.read_cells("cells.npz").fabricated) == 25
    assert "Check --grid" in run(*SEGMENT, "photos/a&b.jpg", "--grid", 9, status=2)
    assert before == {path: path.read_bytes() for path in Path().glob("cells*")}


def test_adding_in_place_keeps_the_earlier_cells_and_their_review(run, true):
    run(*SEGMENT, "photos/a&b.jpg")
    first, review = gust.read_cells("cells.npz"), Path("cells.review.html").read_bytes()
    for _ in range(2):
        said = run("segment", "photos", "--designs", "cells.npz", "--add-to", "cells.npz", "--out", "cells.npz")
        assert "which now holds 17" in said
    assert np.array_equal(gust.read_cells("cells.npz").fabricated[:9], first.fabricated)
    assert Path("cells.review.html").read_bytes() == review
    np.savez("mine.npz", nominal=first.nominal, notes=[1, 2])
    arguments = ("segment", "photos", "--designs", "designs.npz", "--add-to", "mine.npz", "--out", "mine.npz")
    assert "would replace the input" in run(*arguments, status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["segment", "photos", "--out", "cells.npz"], "--designs is missing"),
        ([*SEGMENT, "absent.jpg"], "absent.jpg: There is no such file"),
        ([*SEGMENT, "empty"], "empty: This folder holds no photos"),
        ([*SEGMENT, "designs.npz"], "designs.npz: It is no JPEG"),
        ([*SEGMENT, "photos", "--designs", "oblong.npy"], "oblong.npy: The design is 8 × 9 pixels"),
        ([*SEGMENT, "photos", "--out", "designs.npz"], "would replace the input"),
        ([*SEGMENT, "photos", "--out", "photos/=c.jpg"], "would replace the input"),
        ([*SEGMENT, "photos", "--grid", 1], "--grid is 1"),
        ([*SEGMENT, "photos", "--resolution", 5000], "--resolution is 5000"),
        ([*SEGMENT, "photos", "--cell-mm", -1], "--cell-mm is -1"),
        ([*SEGMENT, "photos", "--max-wall", "nan"], "--max-wall is nan"),
        ([*SEGMENT, "photos", "--overrides", "absent.csv"], "absent.csv: It cannot be read"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(run, true, arguments, message):
    Path("empty").mkdir()
    np.save("oblong.npy", np.eye(8, 9))
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*")}
    assert message in run(*arguments, status=2)
    assert before == {path: path.stat().st_mtime_ns for path in Path().rglob("*")}


def test_it_runs_without_torch(true):
    code = "import sys; from gust_train.cli.main import app; app(standalone_mode=False); print('torch' in sys.modules)"
    said = subprocess.run([sys.executable, "-c", code, *SEGMENT, "photos"], capture_output=True, text=True, check=True)
    assert said.stdout.endswith("to review them.\nFalse\n")
