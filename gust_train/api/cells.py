"""Functions that make a cell set. Only those that need torch load it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gust_train.api.arguments import Designs, as_cellset
from gust_train.geometry.cellset import CellSet

if TYPE_CHECKING:
    from gust_train.models.model import Model


def designs(n: int, *, resolution: int = 64, seed: int = 0) -> CellSet:
    """`n` varied, connected, printable unit cells."""
    from gust_train.geometry.designs import generate_designs

    return generate_designs(n, resolution=resolution, seed=seed)


def synthesize(
    designs: Designs,
    process: str | Path | dict[str, Any],
    copies: int,
    *,
    block_size: int = 9,
    seed: int = 0,
    device: str | None = None,
) -> CellSet:
    """Simulated cells. The process is a name, a YAML file, or that file's contents as a dictionary."""
    from gust_train.synthesis import simulation

    return simulation.synthesize(as_cellset(designs), process, copies, block_size=block_size, seed=seed, device=device)


def sample(model: "Model", designs: Designs, n: int, *, seed: int = 0, cell_mm: float | None = None) -> CellSet:
    """`n` predicted cells of each design, design by design, at the model's resolution."""
    return model.sample(as_cellset(designs), n, seed=seed, cell_mm=cell_mm)
