"""The step that generates designs."""

from dataclasses import replace
from pathlib import Path

from gust_train.geometry.block import check_length
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.files import write_cellset
from gust_train.outputs import check_output_file
from gust_train.platform.staging import through_s3


@through_s3()
def designs(count: int, out: Path, *, resolution: int, seed: int, cell_mm: float | None) -> CellSet:
    check_output_file(out)
    if cell_mm is not None:
        check_length("--cell-mm", cell_mm)
    generated = replace(generate_designs(count, resolution=resolution, seed=seed), cell_mm=cell_mm)
    write_cellset(generated, out)
    return generated
