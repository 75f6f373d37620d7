"""The steps that draw cells for designs, from a simulated process or from a model."""

from pathlib import Path

from gust_train.diffusion.model import DiffusionModel
from gust_train.errors import InputError, blaming
from gust_train.fitting.loading import load_model
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_designs, write_cellset
from gust_train.models.model import Model
from gust_train.outputs import check_output_file
from gust_train.progress import Progress
from gust_train.synthesis import simulation
from gust_train.synthesis.process import load_process


def synthesize(
    designs: Path,
    process: str,
    copies: int,
    out: Path,
    *,
    block_size: int,
    solid: str | None,
    seed: int,
    device: str | None,
    progress: Progress,
) -> CellSet:
    check_output_file(out, [designs, process])
    steps, given = load_process(process), read_designs(designs, solid=solid)
    cells = simulation.synthesize(
        given, steps, copies, seed=seed, block_size=block_size, device=device, progress=progress
    )
    write_cellset(cells, out)
    return cells


def open_model(path: Path, device: str | None, evaluations: int | None) -> Model:
    model = load_model(path, device=device)
    if evaluations is None:
        return model
    if not isinstance(model, DiffusionModel):
        raise InputError(f"{path} is a '{model.card.kind}' model, which has no network. Leave out --evaluations.")
    return model.with_evaluations(evaluations)


def sample(
    model: Path,
    designs: Path,
    count: int,
    out: Path,
    *,
    cell_mm: float | None,
    evaluations: int | None,
    solid: str | None,
    seed: int,
    device: str | None,
    progress: Progress,
) -> CellSet:
    check_output_file(out, [model, designs])
    opened = open_model(model, device, evaluations)
    given = read_designs(designs, solid=solid, shape=(opened.card.resolution,) * 2)
    with blaming(designs):
        prepared = opened.prepare(given, cell_mm)
    cells = opened.sample(prepared, count, seed=seed, progress=progress)
    write_cellset(cells, out)
    return cells
