"""Reading files of ten times the usual size, and refusing those past the limits under a cap on memory."""

import json
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from benchmarks.bench import Bench
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import launch

CAP = 2**30
_READ = """
import sys, time
from gust_train.geometry.files import read_cells
started = time.process_time()
cells = read_cells(sys.argv[1])
print(len(cells.fabricated) or len(cells.nominal), time.process_time() - started)
"""
_REFUSE = """
import json, resource, sys, time
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
from gust_train.errors import InputError
from gust_train.geometry.files import read_cells
from gust_train.synthesis.yaml_file import read_yaml
for path in map(Path, sys.argv[2:]):
    started = time.process_time()
    try:
        (read_yaml if path.suffix == ".yaml" else read_cells)(path)
    except InputError as error:
        print(json.dumps([path.name, str(error), time.process_time() - started]))
"""


def run(bench: Bench) -> None:
    start_table(
        "`read_cells` in a new process, on one core. The time is CPU time, with the import of the format's library; "
        "the memory is the process's peak.",
        *("file", "cells", "MB on disk", "seconds", "peak MB"),
    )
    for label, path, count in _large_files(bench.sized(1, 200)):
        cost = launch([sys.executable, "-c", _READ, path], {"OMP_NUM_THREADS": "1"})
        read, seconds = cost.printed.split()
        if int(read) != count:
            raise RuntimeError(f"{path} gave {read} cells of {count}.")
        size = sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
        print_row(label, f"{count:,}", figure(size / 1e6), figure(float(seconds)), figure(1000 * cost.gigabytes))
    start_table(f"Files past the limits, in one process with {CAP >> 30} GiB for its data.", "file", "kB", "seconds")
    for name, (_, seconds) in refusals([*OVERSIZED]).items():
        print_row(name, figure(Path(name).stat().st_size / 1e3), seconds)


def refusals(names: list[str]) -> dict[str, tuple[str, float]]:
    """Writes these of `OVERSIZED` here, and gives the message for each and the CPU time that it took."""
    for name in names:
        OVERSIZED[name](Path(name))
    cost = launch([sys.executable, "-c", _REFUSE, str(CAP), *names], {"OMP_NUM_THREADS": "1"})
    return {name: (message, seconds) for name, message, seconds in map(json.loads, cost.printed.splitlines())}


def _large_files(shrink: int) -> Iterator[tuple[str, Path, int]]:
    """Each is written when it is asked for. A usual print run has 1,000 cells, and a usual library 25,000 designs."""
    import h5py
    from PIL import Image
    from scipy import io

    import gust_train as gust

    designs = gust.designs(50, resolution=50).nominal
    library = np.resize(designs, (250_000 // shrink, 50, 50))
    scans = np.resize(gust.designs(50).nominal, (10_000 // shrink, 64, 64))

    np.savez_compressed("set.npz", nominal=scans[:50], fabricated=scans, design=np.arange(len(scans)) % 50)
    yield "cell set, 64 × 64", Path("set.npz"), len(scans)
    for number, cell in enumerate(scans):
        (folder := Path("scans", str(number % 50))).mkdir(parents=True, exist_ok=True)
        for stem in [number, "nominal"][: 1 + (number < 50)]:
            Image.fromarray(cell * 255).save(folder / f"{stem}.png")
    yield "folders of PNG files, 64 × 64", Path("scans"), len(scans)
    Path("grids").mkdir()
    texts = ["\n".join(",".join(map(str, row)) for row in design) for design in designs]
    for number in range(len(scans)):
        Path("grids", f"{number}.csv").write_text(texts[number % 50])
    yield "folder of text grids, 50 × 50", Path("grids"), len(scans)

    np.save("library.npy", library)
    yield "`.npy` of uint8, 50 × 50", Path("library.npy"), len(library)
    Path("library.npy").unlink()
    io.savemat("old.mat", {"x": np.moveaxis(library, 0, -1)}, do_compression=True)
    yield "old `.mat` of uint8, 50 × 50", Path("old.mat"), len(library)
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        data = file.create_dataset("x", library.shape, "f8", chunks=(50, 50, 50), compression="gzip")
        # Every chunk is the same, so it is compressed once.
        chunk = zlib.compress(designs.transpose(0, 2, 1).astype("f8").tobytes())
        for start in range(0, len(library), 50):
            data.id.write_direct_chunk((start, 0, 0), chunk)
    yield "v7.3 `.mat` of doubles, 50 × 50", Path("new.mat"), len(library)
    strings = [(design + ord("0")).tobytes().decode() for design in designs]
    with Path("table.csv").open("w") as table:
        table.write("# bit_order: rows\nid,bits\n")
        table.writelines(f"{number},{strings[number % 50]}\n" for number in range(len(library)))
    yield "table of bit strings, 50 × 50", Path("table.csv"), len(library)
    Path("table.csv").unlink()


def _header(shape: tuple[int, ...], kind: str = "<f8") -> dict[str, object]:
    return {"descr": kind, "fortran_order": False, "shape": shape}


def _npy(path: Path) -> None:
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, _header((10**6, 100, 100)))


def _npz(path: Path) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED) as zipped, zipped.open("nominal.npy", "w") as stream:
        np.lib.format.write_array_header_1_0(stream, _header((100_000, 64, 64)))
        stream.write(bytes(2**24))


def _old_matlab(path: Path) -> None:
    from scipy import io

    io.savemat(path, {"x": np.zeros((7, 7, 7))})
    small, large = (np.array(shape, "<i4").tobytes() for shape in ((7, 7, 7), (100, 100, 100_000)))
    path.write_bytes(path.read_bytes().replace(small, large))


def _new_matlab(path: Path) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        file.create_dataset("x", (10**6, 100, 100), "f8", chunks=True)


def _png(path: Path) -> None:
    from PIL import Image

    Image.new("1", (12_000, 12_000)).save(path)


def _pages(path: Path) -> None:
    from PIL import Image

    Image.new("1", (4096, 4096)).save(path, compression="group4")
    with Image.open(path) as page:
        page.load()
        page.copy().save(path, save_all=True, append_images=[page.copy()] * 130, compression="group4")


def _aliases(path: Path) -> None:
    path.write_text("k0: &k0 {a: 1}\n" + "".join(f"k{n + 1}: &k{n + 1} {{<<: [*k{n}, *k{n}]}}\n" for n in range(40)))


OVERSIZED: dict[str, Callable[[Path], object]] = {
    "80-GB.npy": _npy,
    "3-GB.npz": _npz,
    "8-GB.mat": _old_matlab,
    "80-GB-v7.3.mat": _new_matlab,
    "144-megapixels.png": _png,
    "131-pages.tif": _pages,
    "25-megapixels.csv": lambda path: path.write_text(("0," * 4999 + "1\n") * 5000),
    "aliases.yaml": _aliases,
}
