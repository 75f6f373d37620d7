"""The commands that need no model."""

from functools import partial
from pathlib import Path

import numpy as np
import trimesh

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.commands import Baseline, start_commands, time_job
from benchmarks.speed.inputs import LIBRARY_SEED
from benchmarks.speed.outputs import changed_pixels, difference_from
from benchmarks.speed.peers import deformed_with_scipy, solid_only_stiffness, solved, textbook_stiffness
from gust_train.geometry.block import Block
from gust_train.geometry.topology import connectivity

_BLOCK = Block(cell_mm=5)
_MOST_FOR_SCIPY, _MOST_TO_SOLVE, _MOST_FOR_A_FUNCTION = 300, 64, 5000


def time_designs(count: int, out: str) -> None:
    def score(_: str) -> str:
        designs = gust.read_designs(out)
        return (
            f"{len(set(designs.design_hashes())):,} distinct, {connectivity(designs.nominal).connected.sum():,} whole"
        )

    function = partial(gust.designs, count, seed=LIBRARY_SEED)
    command = f"designs -n {count} --seed {LIBRARY_SEED} --out {out}"
    time_job(f"`designs`, {count:,}", command, score, function, warm_up=count < 100)


def time_synthesize(path: str, copies: int, out: str) -> None:
    designs = gust.read_designs(path)
    count, some = len(designs.nominal) * copies, designs.nominal[:_MOST_FOR_SCIPY]
    time_job(
        f"`synthesize`, {count:,} cells",
        f"synthesize {path} --process paper-source --copies {copies} --out {out}",
        lambda _: changed_pixels(gust.read_cells(out).fabricated[: len(some) * copies], some),
        partial(gust.synthesize, designs, "paper-source", copies),
        Baseline(
            "`scipy.ndimage`",
            partial(deformed_with_scipy, some, copies),
            partial(changed_pixels, designs=some),
            len(designs.nominal) / len(some),
        ),
        warm_up=count <= _MOST_FOR_A_FUNCTION,
    )


def time_homogenize(path: str) -> None:
    cells = gust.read_cells(path).fabricated
    some = cells[:_MOST_TO_SOLVE]
    solve = partial(solved, solid_only_stiffness, some)
    time_job(
        f"`homogenize`, {len(cells):,} cells",
        f"homogenize {path} --out properties.csv",
        lambda _: f"{difference_from(solved(textbook_stiffness, cells[:4]), 'properties.csv')} from the textbook",
        partial(gust.homogenize, cells) if len(cells) <= _MOST_FOR_A_FUNCTION else None,
        Baseline("solid only, `splu`", solve, partial(difference_from, path="properties.csv"), len(cells) / len(some)),
    )


def mesh_score(folder: Path) -> str:
    """Whether the meshes are closed, and how far their volume is from their designs'."""
    meshes = [trimesh.load_mesh(path) for path in sorted(folder.glob("*.stl"))]
    inner = (_BLOCK.grid * _BLOCK.cell_mm) ** 2
    areas = np.array([mesh.volume for mesh in meshes]) / _BLOCK.thickness_mm - (_BLOCK.side_mm**2 - inner)
    error = np.abs(areas / inner - gust.read_designs(folder).nominal.mean(axis=(1, 2))).max()
    return f"{sum(mesh.is_watertight for mesh in meshes)} watertight, volume fraction within {error:.4f}"


def time_plate(path: str, choose: int | None) -> None:
    designs = gust.read_designs(path)
    time_job(
        f"`plate`, {f'{choose} of ' if choose else ''}{len(designs.nominal):,} designs",
        f"plate {path} --cell-mm {_BLOCK.cell_mm} --out blocks {f'--choose {choose}' if choose else ''}",
        lambda _: mesh_score(Path("blocks")),
        partial(gust.plate, designs, _BLOCK.cell_mm, choose=choose, out="own"),
        warm_up=not choose,
    )


def run(bench: Bench) -> None:
    few = bench.sized(15, 2)
    start_commands(
        f"`synthesize` runs `paper-source`, and `homogenize` takes its cells. Baselines take at most "
        f"{_MOST_FOR_SCIPY} designs or {_MOST_TO_SOLVE} cells."
    )
    time_designs(few, "few.npz")
    time_designs(bench.sized(3000, 6), "many.npz")
    time_synthesize("few.npz", bench.sized(64, 2), "some.npz")
    time_synthesize("many.npz", bench.sized(20, 2), "all.npz")
    time_homogenize("some.npz")
    time_homogenize("all.npz")
    time_plate("few.npz", None)
    time_plate("many.npz", few)
