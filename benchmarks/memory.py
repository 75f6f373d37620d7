"""Peak memory of the commands that take -n, at a thousand cells and at a million."""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
import torch

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.tables import figure, print_row, start_table
from benchmarks.timing import Cost, launch, launch_gust
from gust_train.cli.main import main
from gust_train.randomness import Streams

_MOST_GIGABYTES = 2


class Speckled(gust.Model):
    """Draws almost for free: the design, with one pixel flipped."""

    def tensors(self) -> dict[str, torch.Tensor]:
        return {}

    def draw(self, designs: gust.CellSet, design: np.ndarray, streams: Streams) -> np.ndarray:
        cells = designs.nominal[design]
        pixels = cells.reshape(len(cells), -1)
        pixels[np.arange(len(cells)), streams.integers("pixel", pixels.shape[1]).numpy()] ^= 1
        return cells


def launch_speckled(resolution: int, arguments: str) -> Cost:
    return launch([sys.executable, "-m", "benchmarks.memory", str(resolution), *arguments.split()])


def run(bench: Bench) -> None:
    few, many = bench.sized((1000, 1_000_000), (10, 100))
    # Only solid pixels are solved for, so a speck in an empty cell takes a cell's memory and little of its time.
    speck, cross = np.zeros((64, 64), np.uint8), np.zeros((8, 8), np.uint8)
    speck[30:32, 30:32] = cross[3:5] = cross[:, 3:5] = 1
    for name, design in (("speck", speck), ("cross", cross)):
        np.save(f"{name}.npy", design)
    gust.write_cellset(gust.designs(1), "design.npz")
    commands = {
        "`sample`, 64 pixels": lambda n: launch_speckled(64, f"sample prior speck.npy -n {n} --out sampled-{n}.npz"),
        "`homogenize` of that file": lambda n: launch_gust(f"homogenize sampled-{n}.npz --out properties.csv"),
        "`quantify`, 8 pixels": lambda n: launch_speckled(
            8, f"quantify prior cross.npy -n {n} --edges periodic --out q"
        ),
        "`synthesize`, 64 pixels": lambda n: launch_gust(
            f"synthesize design.npz --process paper-source --copies {n} --out made.npz"
        ),
    }
    start_table(
        f"Peak memory at {few:,} and at {many:,} cells. A real model would need hours for that many, so `sample` and "
        "`quantify` get one that flips a pixel of the design, and cells that are quick to solve. All else is the "
        "command as it is. A million cells of 64 pixels are 4.1 GB.",
        *("command", f"GB at {few:,}", f"GB at {many:,}", f"seconds at {many:,}"),
    )
    peaks = []
    for name, command in commands.items():
        small, large = command(few), command(many)
        print_row(name, small.gigabytes, large.gigabytes, figure(large.seconds))
        peaks.append(large.gigabytes)
    for table in Path().rglob("*.csv"):
        table.unlink()

    sizes = bench.sized((600, 1800), (1, 2))
    start_table("With the real prior, which draws a few cells at a time.", "command", *(f"GB at {n:,}" for n in sizes))
    real = [launch_gust(f"quantify prior design.npz -n {n} --out q").gigabytes for n in sizes]
    print_row("`quantify`, 64 pixels", *real)
    # The stand-in's peak and the real model's both hold the libraries, so their sum errs on the safe side.
    bound = max(peaks) + max(real)
    measured = f"{max(peaks):.2f} GB with a stand-in model, and so at most {bound:.2f} GB with the prior"
    bench.target("memory", f"a million samples in under {_MOST_GIGABYTES} GB", measured, bound < _MOST_GIGABYTES)


if __name__ == "__main__":
    card = gust.load_model("prior", device="cpu").card.model_copy(update={"resolution": int(sys.argv.pop(1))})
    with mock.patch("gust_train.steps.opening.load_model", return_value=Speckled(card, torch.device("cpu"))):
        main()
