"""Check matched edges and the stiffness of parts against solves of whole, intact lattices.

python -m benchmarks.studies.lattices [--designs FILE]

FILE is an `.npz` with a stack of designs as `cells`.
"""

import argparse
import time

import numpy as np
from scipy import ndimage, special

from gust_train.fitting.sharing import shared_share
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.distance import resample, signed_distance
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.homogenization import stiffness
from gust_train.mechanics.properties import cell_properties
from gust_train.robust.part import part_properties

SIDE = 64
GRID = 3
DISTORTIONS = (0.3, 0.6, 1.2, 2.5)
EDGE_NOISE = 0.3
GROWTH = 0.35
LATTICES = 30
DIAGONAL = ("C11", "C22", "C33")


def smooth_noise(shape: tuple[int, ...], length: float, random: np.random.Generator) -> np.ndarray:
    """Periodic, with a root mean square of 1 and correlation exp(-r² / (2 length²))."""
    spectrum = ndimage.fourier_gaussian(np.fft.rfft2(random.normal(size=shape)), length / np.sqrt(2), shape[1])
    noise = np.fft.irfft2(spectrum, shape)
    return (noise - noise.mean()) / noise.std()


def distorted_lattice(
    design: np.ndarray, distortion: float, noise: float, random: np.random.Generator, grid: int = GRID
) -> np.ndarray:
    """`grid` × `grid` cells under a smooth distortion and edge noise, both in pixels rms and periodic."""
    field = np.tile(signed_distance(design), (grid, grid))
    length = random.uniform(18, 40)
    places = np.indices(field.shape) + [distortion * smooth_noise(field.shape, length, random) for _ in range(2)]
    field = ndimage.map_coordinates(field, places, order=1, mode="grid-wrap")
    return (field + noise * smooth_noise(field.shape, 3, random) > 0).astype(np.uint8)


def windows(lattice: np.ndarray) -> np.ndarray:
    return lattice.reshape(GRID, SIDE, GRID, SIDE).swapaxes(1, 2).reshape(-1, SIDE, SIDE)


def diagonal(cells: np.ndarray) -> np.ndarray:
    return stiffness(cells, threads=1).diagonal(axis1=1, axis2=2)


def edge_errors(designs: np.ndarray, distortion: float, noise: float, seed: int) -> np.ndarray:
    """(2, intact lattices, 3) relative error of the windows' mean C11, C22 and C33: periodic, then matched."""
    random = np.random.default_rng(seed)
    errors = []
    for design in designs:
        lattice = distorted_lattice(design, distortion, noise, random)
        whole, cells = diagonal(lattice[None]), windows(lattice)
        # Distortion snaps joints of one pixel, and a lattice that has lost them is not intact.
        if (whole <= diagonal(design[None]) / 2).any():
            continue
        means = [diagonal(cells).mean(axis=0), diagonal(match_edges(cells, design)).mean(axis=0)]
        errors.append(means / whole - 1)
    return np.swapaxes(errors, 0, 1)


def summary(errors: np.ndarray) -> str:
    worst = errors.flat[np.abs(errors).argmax()]
    return f"{np.median(errors):+.1%} | {np.median(np.abs(errors)):.1%} | {worst:+.0%}"


def report_edges(designs: np.ndarray, seed: int) -> None:
    print("| distortion | edge noise | lattices | periodic: median | size | worst | matched: median | size | worst |")
    print("| --- " * 9 + "|")
    for noise in (0, EDGE_NOISE):
        for distortion in DISTORTIONS:
            periodic, matched = edge_errors(designs, distortion, noise, seed)
            print(f"| {distortion} | {noise} | {len(matched)} | {summary(periodic)} | {summary(matched)} |")


def report_periodic_cells(designs: np.ndarray, seed: int) -> None:
    random = np.random.default_rng(seed)
    print("\n| distortion, periodic in one cell | cells unchanged | largest change |\n| --- | --- | --- |")
    for distortion in DISTORTIONS:
        cells = np.array([distorted_lattice(design, distortion, EDGE_NOISE, random, grid=1) for design in designs])
        matched = np.concatenate([match_edges(cell[None], design) for cell, design in zip(cells, designs, strict=True)])
        change = np.abs(diagonal(matched) - diagonal(cells)) / diagonal(designs)
        print(f"| {distortion} | {(matched == cells).all(axis=(1, 2)).mean():.0%} | {change.max():.0%} |")


def report_speed(designs: np.ndarray, seed: int) -> None:
    random = np.random.default_rng(seed)
    seconds = 0.0
    for design in designs:
        cells = np.tile(windows(distorted_lattice(design, 1.2, EDGE_NOISE, random)), (111, 1, 1))
        start = time.process_time()
        match_edges(cells, design)
        seconds += (time.process_time() - start) / len(cells)
    print(f"\nMatching takes {1000 * seconds / len(designs):.2f} ms a cell, in calls of {len(cells)}.\n")


def flawed_cells(design: np.ndarray, growth: np.ndarray, holes: float, random: np.random.Generator) -> np.ndarray:
    """A periodic cell for each growth, in pixels. A share `holes` of them lose a disc a third of the side wide."""
    roughness = [0.2 * smooth_noise(design.shape, 2, random) for _ in growth]
    cells = signed_distance(design) + growth[:, None, None] + roughness > 0
    solid = np.argwhere(design)
    for index in np.flatnonzero(random.random(len(cells)) < holes):
        distance = np.hypot(*(np.indices(design.shape) - random.choice(solid)[:, None, None]))
        cells[index] &= distance > len(design) / 6
    return cells.astype(np.uint8)


def part_errors(design: np.ndarray, size: tuple[int, int], shared: float, holes: float, seed: int) -> np.ndarray:
    """(2, 2, 3) errors over the true median: of a part and of one cell; at 5% and 50%; in C11, C22 and C33."""
    random = np.random.default_rng(seed)
    columns, rows = size
    samples = cell_properties(flawed_cells(design, random.normal(0, GROWTH, 400), holes, random))
    blocks = []
    # Evenly spaced quantiles of the shared growth, so that few lattices give steady tails.
    for common in special.ndtri((np.arange(LATTICES) + 0.5) / LATTICES):
        growth = GROWTH * (np.sqrt(shared) * common + np.sqrt(1 - shared) * random.normal(size=columns * rows))
        blocks.append(flawed_cells(design, growth, holes, random))
    lattices = diagonal(
        np.reshape(blocks, (-1, rows, columns, SIDE, SIDE)).swapaxes(2, 3).reshape(-1, rows * SIDE, columns * SIDE)
    )
    if shared:
        # Stiffness shares less than growth does, so measure it as for printed blocks of nine.
        cells = np.concatenate([block[:9] for block in blocks])
        printed = CellSet(design[None], cells, np.zeros(len(cells), int), block=np.arange(len(cells)) // 9)
        shared = shared_share(diagonal(cells), printed) or 0.0
    true = np.quantile(lattices, [0.05, 0.5], axis=0, method="hazen")
    predicted = [
        [np.quantile(draws[name], [0.05, 0.5]) for name in DIAGONAL]
        for draws in (part_properties(samples, size, shared), samples)
    ]
    return (np.swapaxes(predicted, 1, 2) - true) / true[1]


def report_parts(designs: np.ndarray, seed: int) -> None:
    print("| part | shared | holes | 5%: median | size | worst | 50%: median | size | worst | one cell, 5%: median |")
    print("| --- " * 10 + "|")
    for size, shared, holes in (((6, 4), 0, 0), ((6, 4), 0.5, 0), ((6, 4), 0, 0.1), ((8, 1), 0, 0)):
        part, cell = np.swapaxes([part_errors(design, size, shared, holes, seed) for design in designs], 0, 1)
        errors = f"{summary(part[:, 0])} | {summary(part[:, 1])} | {np.median(cell[:, 0]):+.0%}"
        print(f"| {size[0]}x{size[1]} | {shared} | {holes} | {errors} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", help="instead of generated ones")
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--only", choices=["edges", "parts"])
    options = parser.parse_args()
    if options.designs:
        stack = np.load(options.designs)["cells"]
        designs = resample(np.random.default_rng(options.seed).permutation(stack)[: options.count], (SIDE, SIDE))
    else:
        designs = generate_designs(options.count, seed=options.seed).nominal
    if options.only != "parts":
        report_edges(designs, options.seed)
        report_periodic_cells(designs, options.seed)
        report_speed(designs[:8], options.seed)
    if options.only != "edges":
        report_parts(designs[:6], options.seed)


if __name__ == "__main__":
    main()
