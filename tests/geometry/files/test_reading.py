import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import io

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_cells, read_designs, read_groups, read_layouts, write_cellset

SAVERS = {
    ".npy": np.save,
    ".npz": np.savez_compressed,
    ".mat": lambda path, cell: io.savemat(path, {"x": cell}, do_compression=True),
    ".png": lambda path, cell: Image.fromarray(cell * 255).save(path, "PNG"),
    ".txt": np.savetxt,
    ".csv": lambda path, cell: path.write_text(f"name,bits\n{path.stem},{''.join(map(str, cell.flat))}\n"),
}


def save(path, cell):
    path.parent.mkdir(parents=True, exist_ok=True)
    SAVERS[path.suffix.lower()](path, cell)
    return path


def doubled(cell):
    return cell.repeat(2, axis=0).repeat(2, axis=1)


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path, stack, caplog):
    names = ["cell 1.npy", "Cell 2.PNG", "cell 10.TXT", "cell 11.mat", "pièce.csv"]
    for name, cell in zip(names, stack, strict=True):
        save(tmp_path / name, cell)
    for clutter in (".DS_Store", "Thumbs.db", "._cell 2.png", "plot.pdf"):
        (tmp_path / clutter).write_bytes(b"\0\1")
    (tmp_path / "notes.txt").write_text("Printed in\n2024\nwith 1 resin,\nat 0.1 mm.")
    designs = read_cells(tmp_path)
    assert np.array_equal(designs.nominal, stack) and len(designs.fabricated) == 0
    assert designs.name.tolist() == [name[:-4] for name in names]
    assert "passed over notes.txt, plot.pdf" in caplog.text


def test_subfolders_are_designs_with_their_cells(tmp_path, stack):
    names = ["d2/Nominal.png", "d2/9.png", "d2/10.txt", "d10/nominal.npy", "d10/a.png"]
    for name, cell in zip(names, stack, strict=True):
        save(tmp_path / name, cell)
    cellset = read_cells(tmp_path)
    assert np.array_equal(cellset.nominal, stack[[0, 3]])
    assert np.array_equal(cellset.fabricated, stack[[1, 2, 4]])
    assert (cellset.name.tolist(), cellset.design.tolist()) == (["d2", "d10"], [0, 0, 1])
    assert cellset.source.tolist() == ["d2/9.png", "d2/10.txt", "d10/a.png"]
    assert read_designs(tmp_path).content_hash() == cellset.designs_only().content_hash()
    assert read_cells(tmp_path / "d2").content_hash() == cellset.select([0]).content_hash()


def test_a_design_is_brought_to_the_size_of_its_cells(tmp_path, cell):
    save(tmp_path / "nominal.png", doubled(cell))
    save(tmp_path / "1.png", cell)
    assert np.array_equal(read_cells(tmp_path).nominal, [cell])


def test_cells_of_several_sizes_are_resampled_unless_they_are_to_be_homogenized(tmp_path, cell, refused):
    for name, pixels in (("nominal.npy", cell), ("1.png", cell), ("2.png", doubled(cell))):
        save(tmp_path / name, pixels)
    assert np.array_equal(read_cells(tmp_path).resampled((12, 12)).fabricated, [cell, cell])
    assert np.array_equal(read_groups(tmp_path, with_cells=False)[0].nominal, [cell])
    refused(tmp_path, "1.png: It has 12 × 12", read=read_groups)


def test_outputs_among_the_designs_are_passed_over(tmp_path, cell):
    save(tmp_path / "1" / "nominal.png", cell)
    (tmp_path / "model.training" / "c604c6ef6538").mkdir(parents=True)
    (tmp_path / "p.csv").write_text("design,name,cell,C11\n0,1,,0.5\n1,2,,0.25\n")
    assert np.array_equal(read_cells(tmp_path).nominal, [cell])


def test_the_images_of_a_designs_cells_are_judged_together(tmp_path, cell, refused):
    broken = cell.copy()
    broken[8] = broken[:, 0] = 0
    for name, pixels in (("nominal.npy", cell), ("1.png", cell), ("2.png", cell), ("3.png", broken)):
        save(tmp_path / name, pixels)
    assert np.array_equal(read_cells(tmp_path).fabricated, [cell, cell, broken])
    save(tmp_path / "1.png", 1 - cell)
    refused(tmp_path, "--solid")


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "holds no cells"),
        (["a/1.png"], "holds no cells"),
        (["a/nominal.png", "b/1.png"], "b: It has no nominal"),
        (["a/nominal.png", "a/nominal.npy"], "Keep one"),
    ],
)
def test_unclear_folders_are_refused(tmp_path, cell, refused, names, cause):
    for name in names:
        save(tmp_path / name, cell)
    refused(tmp_path, cause)


def test_missing_files_and_unread_formats_are_refused(tmp_path, refused):
    refused(tmp_path / "absent.npz", "no such file")
    refused(tmp_path / ("long" * 100), "cannot be opened")
    (tmp_path / "cell.xlsx").write_bytes(b"PK")
    refused(tmp_path, "as CSV")


def test_mixed_sizes_are_resampled_grouped_or_refused(tmp_path, cell, refused, caplog):
    for index, pixels in enumerate([cell, cell, doubled(cell), cell]):
        save(tmp_path / f"{index}.npy", pixels)
    assert np.array_equal(read_designs(tmp_path, shape=(12, 12)).nominal, [cell] * 4)
    assert [group.name.tolist() for group in read_groups(tmp_path)] == [["0", "1"], ["2"], ["3"]]
    largest = read_designs(tmp_path)
    assert np.array_equal(largest.nominal, read_designs(tmp_path, shape=(24, 24)).nominal)
    assert "0.npy and 2 more: resampled to the 24 × 24 pixels" in caplog.text
    refused(tmp_path, "0.npy: It has 12 × 12", read=read_layouts)
    save(tmp_path / "4.npy", cell[:8])
    refused(tmp_path, "4.npy: It has 8 × 12")
    refused(tmp_path, "4.npy: .*not square", shape=(12, 12))


def test_joined_cell_sets_keep_their_blocks_apart_and_agree_in_size(tmp_path, cell, refused):
    for name in "ab":
        write_cellset(CellSet(cell, [cell, cell], block=[0, 0], cell_mm=2), tmp_path / f"{name}.npz")
    joined = read_cells(tmp_path)
    assert joined.block.tolist() == ["a.npz/0", "a.npz/0", "b.npz/0", "b.npz/0"]
    assert (joined.design.tolist(), joined.cell_mm) == ([0, 0, 1, 1], 2)
    write_cellset(CellSet(cell, cell_mm=3), tmp_path / "c.npz")
    refused(tmp_path, "'cell_mm' is 3")


def test_limits_count_a_whole_folder_as_resampled(tmp_path, cell, refused, monkeypatch):
    monkeypatch.setattr("gust_train.geometry.files.limits.MAX_TOTAL_PIXELS", 1000)
    for name in "ab":
        save(tmp_path / f"{name}.npy", cell)
    assert len(read_designs(tmp_path).nominal) == 2
    refused(tmp_path, "1,152 pixels in all", shape=(24, 24))


@pytest.mark.parametrize("suffix", SAVERS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, cell, refused, suffix):
    path = save(tmp_path / f"cell{suffix}", cell)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.55)])
    refused(path, "cut short|do not fill")
    path.write_bytes(b"")
    refused(path, "empty")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", SAVERS)
def test_damaged_bytes_give_cells_or_a_message(tmp_path, cell, suffix):
    path = save(tmp_path / f"cell{suffix}", cell)
    whole, rng, messages = path.read_bytes(), np.random.default_rng(0), []
    for _ in range(60):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(len(whole), size=2)] = rng.integers(256, size=2)
        path.write_bytes(damaged.tobytes())
        try:
            read_cells(path)
        except InputError as error:
            messages.append(str(error))
    assert messages and all(message.startswith(str(path)) for message in messages)


def test_reading_arrays_loads_no_heavy_library(tmp_path, cell):
    script = "import sys, gust_train.geometry.files as f; f.read_cells(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, save(tmp_path / "a.npz", cell)], text=True)
    assert not {"h5py", "scipy", "PIL", "numba", "torch"} & set(loaded.split())


def test_the_published_table_matches_its_arrays(shared_data):
    with np.load(shared_data / "ideal-2d" / "cells.npz") as archive:
        cells = archive["cells"]
    designs = read_designs(shared_data / "ideal-2d")
    assert np.array_equal(designs.nominal, np.concatenate([cells, cells[:20]]))


def test_the_published_grids_match_their_arrays(shared_data):
    designs = read_designs(shared_data / "metaset-2d")
    assert designs.name[245:].tolist() == ["P20_001", "S20_001", "SP20_001"]
    assert designs.name[0] == "P20_001" and np.array_equal(designs.nominal[0], designs.nominal[245])
    assert set(designs.design_hashes()[245:]) <= set(designs.design_hashes()[:245])
