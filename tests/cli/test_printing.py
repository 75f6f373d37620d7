import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gust_train as gust
from gust_train.geometry.block import Block


@pytest.fixture
def library():
    designs = gust.designs(5, resolution=32, seed=1)
    gust.write_cellset(designs, "library.npz")
    return designs


def test_the_folder_gives_back_the_designs_and_sizes_printed(run, library):
    said = run("plate", "library.npz", "--cell-mm", 4, "--grid", 2, "--frame-mm", 1, "--choose", 3, "--out", "out")
    assert "6 blocks of 3 designs, 10 × 10 mm each, on 1 plate" in said
    printed, chosen = gust.read_designs("out"), gust.plate(library, 4, grid=1, choose=3).chosen
    assert np.array_equal(printed.nominal, library.nominal[chosen]) and list(printed.name) == list(library.name[chosen])
    assert Block.of(printed) == Block(4, 2, 1, 2)
    run("plate", "out", "--out", "again")
    for name in ("plate-1.3mf", "designs.npz", "sheet.html"):
        assert Path("again", name).read_bytes() == Path("out", name).read_bytes()


def test_running_again_replaces_the_output_and_a_mistake_keeps_it(run, library):
    common = ("plate", "library.npz", "--cell-mm", 4, "--grid", 1, "--out", "out")
    run(*common, "--plate-mm", "20x20")
    assert "--plate-mm is 5 × 5 mm" in run(*common, "--plate-mm", "5x5", status=2)
    assert "would replace the input" in run("plate", "out", "--out", "out", status=2)
    assert len(list(Path("out").glob("*.3mf"))) == 3
    run(*common, "--choose", 1)
    suffixes = sorted(path.suffix for path in Path("out").glob("[!.]*"))
    assert suffixes == [".3mf", ".csv", ".dxf", ".html", ".npz", ".stl", ".svg"]


@pytest.mark.parametrize(("plate", "drawn_mm", "words"), [("100x80", 100, "true size"), ("360x80", 180, "50% of")])
def test_the_sheet_is_to_scale_and_names_every_block(run, library, plate, drawn_mm, words):
    run("plate", "library.npz", "--cell-mm", 5, "--grid", 2, "--plate-mm", plate, "--out", "out")
    designs, plan = Path("out/sheet.html").read_text(encoding="utf-8").split("Plate 1 of 1")
    assert re.findall(r'style="width: ([\d.]+)mm"', designs) == ["13.0"] * 5
    assert float(re.search(r'style="width: ([\d.]+)mm"', plan)[1]) == pytest.approx(drawn_mm) and words in plan
    assert sorted(re.findall(r">(\d/\d)</text>", plan)) == [f"{design}/{copy}" for design in range(5) for copy in "12"]
    assert all(name in designs and name in plan for name in library.name)


def test_plate_names_faults_on_standard_error_and_imports_no_torch(library):
    program = (
        "import sys, gust_train; from gust_train.cli.main import app; gust_train.plate([[1]], 4);"
        "app('plate library.npz --cell-mm 1 --grid 1 --choose 1 --out out'.split(), standalone_mode=False);"
        "sys.exit('torch' in sys.modules)"
    )
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert finished.returncode == 0 and "under --min-feature-mm" in finished.stderr
