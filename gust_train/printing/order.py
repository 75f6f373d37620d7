"""A print order: the blocks of some designs, and their places on build plates."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.block import Block, check_length
from gust_train.geometry.cellset import CellSet
from gust_train.printing.choosing import choose_designs
from gust_train.printing.faults import Faults, find_faults
from gust_train.printing.layout import Placement, Plate, lay_out
from gust_train.printing.limits import check_detail, check_request
from gust_train.printing.meshes import Mesh, extrude
from gust_train.printing.names import file_stem, shown_name
from gust_train.printing.outlines import Outline, block_outline
from gust_train.progress import Progress, silent
from gust_train.wording import quantity


@dataclass(frozen=True, eq=False)
class Part:
    """The block of one design."""

    name: str
    """Fit to show. The set of designs has the exact name."""
    stem: str
    """Of its files' names."""
    outline: Outline
    faults: Faults


@dataclass(frozen=True, eq=False, repr=False)
class PrintOrder:
    designs: CellSet
    """What is printed, with the block's sizes."""
    chosen: np.ndarray
    """Each design's index in the set that was given."""
    block: Block
    plate: Plate
    parts: list[Part]
    """One for each design."""
    plates: list[list[Placement]]
    warnings: list[str]

    def __repr__(self) -> str:
        return f"PrintOrder({self.summary()})"

    def mesh(self, design: int) -> Mesh:
        return extrude(self.parts[design].outline, self.block.thickness_mm)

    def summary(self) -> str:
        blocks, side = quantity(sum(map(len, self.plates)), "block"), f"{self.block.side_mm:g}"
        designs, plates = quantity(len(self.parts), "design"), quantity(len(self.plates), "plate")
        return f"{blocks} of {designs}, {side} × {side} mm each, on {plates}"


def prepare_order(
    library: CellSet,
    block: Block,
    plate: Plate,
    *,
    copies: int,
    min_feature_mm: float,
    choose: int | None,
    seed: int,
    progress: Progress = silent,
) -> PrintOrder:
    check_length("--min-feature-mm", min_feature_mm, least=0)
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give a whole number from 0.")
    check_request(library, block, copies, choose)
    plates = lay_out(choose or len(library.nominal), copies, block.side_mm, plate, seed)
    chosen = np.arange(len(library.nominal)) if choose is None else choose_designs(library, choose)
    designs = replace(library.designs_only().select(chosen), **asdict(block))
    check_detail(designs, block)
    parts = []
    for index, (name, design) in enumerate(zip(designs.name, designs.nominal, strict=True)):
        outline = block_outline(design - 0.5 if designs.outline is None else designs.outline[index], block)
        faults = find_faults(design, outline, block, min_feature_mm)
        parts.append(Part(shown_name(name), file_stem(index, len(chosen), name), outline, faults))
        progress("Tracing designs", index + 1, len(chosen))
    warnings = _design_warnings(designs, parts)
    if library.cell_mm not in (None, block.cell_mm):
        warnings.append(f"The designs are for cells of {library.cell_mm:g} mm, and are printed at {block.cell_mm:g}.")
    return PrintOrder(designs, chosen, block, plate, parts, plates, warnings)


def _design_warnings(designs: CellSet, parts: list[Part]) -> list[str]:
    warnings = []
    for index, (part, first) in enumerate(zip(parts, designs.first_listings(), strict=True)):
        phrases = part.faults.phrases()
        if not designs.nominal[index].any():
            phrases.append("no solid, so its block is a bare frame")
        if first != index:
            phrases.append(f"the same pixels as design {first}, so photos cannot tell their blocks apart")
        if phrases:
            warnings.append(f"Design {index} ('{part.name}') has {'; '.join(phrases)}.")
    return warnings
