"""The step that simulates the fabrication of designs."""

from pathlib import Path

from gust_train.devices import choose_device
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_designs
from gust_train.geometry.files.streaming import writing_copies
from gust_train.outputs import check_output_file
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress
from gust_train.synthesis.process import load_process
from gust_train.synthesis.simulation import Simulation


@through_s3(texts=("process",))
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
    """Returns the designs. Their cells go to the file as they are made."""
    check_output_file(out, [designs, process])
    steps, given = load_process(process), read_designs(designs, solid=solid)
    simulation, place = Simulation(given, steps, copies, seed, block_size), choose_device(device)
    with writing_copies(given, copies, out, **simulation.labels()) as add:
        for chunk in simulation.chunks(place, progress):
            add(chunk)
    return given
