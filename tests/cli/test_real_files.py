"""A folder of files as people have them gives what one clean cell set gives."""

import shlex
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
from PIL import Image
from scipy import io

import gust_train as gust
from gust_train.geometry.files import write_cellset

MODEL = Path(__file__).parents[1] / "formats" / "model-1" / "finetuned"


def text(mark, void, solid, title=""):
    def save(path, cell):
        lines = [mark.join((void, solid)[pixel] for pixel in row) for row in cell]
        path.write_text("\n".join([title, "", *lines, "", ""]), encoding="utf-8-sig", newline="\r\n")

    return save


def image(void, solid, dtype=np.uint8):
    return lambda path, cell: Image.fromarray(np.array([void, solid], dtype)[cell]).save(path)


def turned(path, cell):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(cell) * 255).save(path, exif=exif, quality=95)


def deep_colour(path, cell):
    path.write_bytes(cv2.imencode(".png", np.dstack([cell.astype(np.uint16)] * 3))[1])


def array(path, cell):
    with path.open("wb") as stream:
        np.save(stream, np.asfortranarray(np.where(cell, 0.83, 0.21)))


def new_matlab(path, cell):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("xPhys", data=cell.T * 1.0).attrs["MATLAB_class"] = np.bytes_("double")


FORMS = [
    (".CSV", text(";", "0,0", "1,0", "Pièce n° 1;;")),
    (".txt", text("   ", "0.0000000e+00", "1.0000000e+00")),
    (".tsv", text("\t", "FALSE", "TRUE")),
    (".dat", lambda path, cell: path.write_text(f"# bit_order: columns\n{''.join(map(str, cell.T.flat))}\n")),
    (".NPY", array),
    (".mat", lambda path, cell: io.savemat(path, {"x": cell > 0})),
    (".MAT", new_matlab),
    (".PNG", image(False, True, bool)),
    (".png", image(0, 1)),
    (".tif", image(900, 4000, np.uint16)),
    (".png", image((255, 255, 255, 0), (0, 0, 0, 255))),
    (".png", deep_colour),
    (".gif", lambda path, cell: Image.fromarray(cell * 255).convert("P").save(path)),
    (".JPG", turned),
]


@pytest.fixture
def both(printed):
    """Paths of the same two designs and their cells."""
    cells = printed.select([0, 1])
    names = ["carré n° 2", "carré n° 10"]
    write_cellset(gust.CellSet(cells.nominal, cells.fabricated, cells.design, names), "clean.npz")
    for index, name in enumerate(names):
        (folder := Path("Mes pièces", name)).mkdir(parents=True)
        stems = ["Nominal", *(f"scan {number}" for number in range(5, 13))]
        for number, (stem, cell) in enumerate(zip(stems, [cells.nominal[index], *cells.cells_of(index)], strict=True)):
            suffix, save = FORMS[(9 * index + number) % len(FORMS)]
            save(folder / f"{stem}{suffix}", cell)
        for clutter in (folder / ".DS_Store", folder / "Thumbs.db", folder / "._scan 5.png", folder.parent / "a.pdf"):
            clutter.write_bytes(b"\0\5\26\7")
    return "clean.npz", "Mes pièces"


@pytest.mark.parametrize(
    ("line", "outputs"),
    [
        ("homogenize {} --out {out}/p.csv", ["p.csv"]),
        ("synthesize {} --process resin --copies 2 --out {out}/c.npz", ["c.npz"]),
        ("plate {} --cell-mm 4 --grid 2 --out {out}", ["designs.npz", "*.stl"]),
        ("sample {model} {} -n 2 --out {out}/c.npz", ["c.npz"]),
        ("quantify {model} {} -n 4 --out {out}", ["samples.csv", "summary.csv"]),
        ("evaluate {} {model} --source {model} -n 4 --out {out}", ["scores.csv"]),
        ("baseline morphology {} --resolution 32 --out {out}", ["model.json"]),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_a_command_writes_the_same_bytes(run, both, line, outputs):
    written = []
    for out, given in zip("ab", both, strict=True):
        places = {"model": shlex.quote(str(MODEL)), "out": out}
        run(*shlex.split(line.format(shlex.quote(given), **places)))
        files = [sorted(Path(out).rglob(pattern)) for pattern in outputs]
        assert all(files)
        written.append({file.name: file.read_bytes() for each in files for file in each})
    assert written[0] == written[1]


def test_sample_and_quantify_see_the_same_design_beside_smaller_cells(run, table):
    design = gust.designs(1, resolution=128).nominal[0]
    Path("d").mkdir()
    np.save("d/nominal.npy", design)
    np.save("d/1.npy", design[::8, ::8])
    run("quantify", MODEL, "d", "-n", 2, "--edges", "periodic", "--out", "q")
    run("sample", MODEL, "d", "-n", 2, "--out", "c.npz")
    run("homogenize", "c.npz", "--out", "p.csv")
    assert table(Path("q/samples.csv")) == table(Path("p.csv"))


def test_a_table_of_properties_may_lie_among_its_cells(run, printed, table):
    Path("d").mkdir()
    for number, design in enumerate(printed.nominal[:2]):
        np.savetxt(f"d/{number}.csv", design, delimiter=",")
    for youngs in (1, 2):
        run("homogenize", "d", "--youngs", youngs, "--out", "d/p.csv")
    rows = table(Path("d/p.csv"))
    assert [float(row["C11"]) for row in rows] == pytest.approx(gust.homogenize(printed.nominal[:2], youngs=2)["C11"])
    assert "would replace the input" in run("homogenize", "d", "--out", "d/0.csv", status=2)


def test_published_strings_that_run_by_columns_give_the_published_stiffness(run, table, shared_data):
    with np.load(shared_data / "ideal-2d" / "cells.npz") as published:
        lattices = np.flatnonzero(published["family"] == "lattice")
        chosen = lattices[np.argmax(np.abs(published["C"][lattices, 0] - published["C"][lattices, 2]))]
        cell, stiffness, youngs, poisson = (published[key][chosen] for key in ("cells", "C", "E", "nu"))
    Path("t.csv").write_text(f"# bit_order: columns\nid,geometry_full\n7,{''.join(map(str, cell.T.flat))}\n")
    run("homogenize", "t.csv", "--youngs", youngs, "--poisson", poisson, "--out", "p.csv")
    (row,) = table(Path("p.csv"))
    found = [float(row[name]) for name in ("C11", "C12", "C22", "C33")]
    assert found == pytest.approx(stiffness, abs=1e-6 * stiffness.max())
