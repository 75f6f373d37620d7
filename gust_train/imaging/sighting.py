"""What was read from a photo, and from each block in it."""

from dataclasses import dataclass, field

import numpy as np

OUTER = "outer cell"


@dataclass
class Reading:
    """A block whose design is known. Cells are upright, and arrays start with `(grid, grid)`."""

    design: int
    cells: np.ndarray
    shares: np.ndarray
    """uint8, 255 for solid: small grey copies of the cells, by which the block is known again."""
    reasons: np.ndarray
    """Why each cell is left out, or "" where it is kept."""
    clear: np.ndarray
    """Whether the camera sees each cell truly, be it kept or not."""
    orientation: str
    walls: str | None
    """How side walls were judged, if they were."""
    error: float
    """The root mean square distance of the print's edges from the design's, in cells."""
    cell_pixels: float

    @property
    def kept(self) -> np.ndarray:
        return self.reasons == ""


@dataclass
class Sighting:
    """One block in one photo."""

    number: int
    """From 1, in the photo's reading order."""
    nodes: np.ndarray
    """`(grid + 1, grid + 1, 2)`: the corners of its cells in the photo."""
    picture: bytes
    """The lattice, straightened, as a JPEG file."""
    reading: Reading | None
    problem: str | None = None
    """Why it gives no cells."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Survey:
    """One photo."""

    name: str
    digest: str = ""
    size: tuple[int, int] = (0, 0)
    picture: bytes = b""
    """A small copy, as a JPEG file."""
    sightings: list[Sighting] = field(default_factory=list)
    problem: str | None = None
    """Why it gives no cells, or why something in it gives none."""

    def label(self, sighting: Sighting) -> str:
        """The name of a block in a cell set. It stays the same when the file is renamed."""
        return f"{self.digest}-{sighting.number}"

    def title(self, sighting: Sighting) -> str:
        return self.name if len(self.sightings) == 1 else f"{self.name}, block {sighting.number}"


def cell_name(row: int, column: int) -> str:
    return f"r{row + 1}c{column + 1}"
