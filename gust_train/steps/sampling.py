"""The step that draws cells for designs from a model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gust_train.diffusion.model import DiffusionModel
from gust_train.errors import InputError, blaming
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_designs, read_layouts
from gust_train.geometry.files.streaming import writing_copies
from gust_train.outputs import check_output_file, check_output_folder
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress
from gust_train.reports.maps import OUTPUT_KIND as MAPS_KIND
from gust_train.reports.maps import write_maps
from gust_train.steps.opening import open_model


@through_s3(texts=("model",), outputs=("out", "maps"))
def sample(
    model: str | Path,
    designs: Path,
    count: int,
    out: Path,
    *,
    maps: Path | None = None,
    layout: bool = False,
    beyond: str | None = None,
    cell_mm: float | None,
    evaluations: int | None,
    solid: str | None,
    seed: int,
    device: str | None,
    progress: Progress,
) -> CellSet:
    """Returns the designs. Their cells go to the file as they are drawn."""
    check_output_file(out, [model, designs])
    if maps is not None:
        check_output_folder(maps, MAPS_KIND, [model, designs])
        if maps.resolve().is_relative_to(out.resolve()):
            raise InputError(f"--maps is {maps}, and --out is the file {out}. Give the folder another name.")
    if beyond not in (None, "void", "pattern"):
        raise InputError(f"--beyond is '{beyond}'. It must be void or pattern.")
    opened = open_model(model, device, evaluations)
    if layout or not opened.card.periodic:
        given = read_layouts(designs, solid=solid)
    else:
        given = read_designs(designs, solid=solid, shape=(opened.card.resolution,) * 2)
    if beyond is not None:
        if given.periodic:
            raise InputError("--beyond is for free layouts, and these are read as unit cells. Add --layout.")
        if not isinstance(opened, DiffusionModel):
            raise InputError(f"--beyond does not apply to a '{opened.card.kind}' model. Leave it out.")
        given = replace(given, ends=np.full((len(given.nominal), 4), beyond == "void"))
    with blaming(designs):
        prepared = opened.prepare(given, cell_mm)
    with writing_copies(prepared, count, out) as add:
        done = 0
        for chunk in opened.chunks(prepared, count, seed):
            add(chunk)
            progress("Sampling", done := done + len(chunk), count * len(prepared.nominal))
        if maps is not None:
            write_maps(maps, opened, prepared, count, seed, progress)
    return prepared
