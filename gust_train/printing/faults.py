"""What may keep a block from printing as drawn."""

import math
from dataclasses import dataclass

import numpy as np

from gust_train.geometry.block import Block
from gust_train.geometry.widths import least_width
from gust_train.printing.outlines import Outline, signed_area
from gust_train.wording import quantity


@dataclass(frozen=True)
class Faults:
    islands: int
    """Pieces of the block that are not joined to its frame."""
    corner_contacts: int
    """Places in a cell where solid pixels meet only at a corner."""
    thin_strut_mm: float | None
    """The thinnest strut, if it is under the limit."""
    narrow_gap_mm: float | None

    def phrases(self) -> list[str]:
        found = []
        if self.islands:
            found.append(f"{quantity(self.islands, 'loose island')} in each block")
        if self.corner_contacts:
            found.append(f"{quantity(self.corner_contacts, 'place')} in each cell where solid meets only at a corner")
        widths = {"struts": self.thin_strut_mm, "gaps": self.narrow_gap_mm}
        if fine := [f"{kind} of {width:.3g} mm" for kind, width in widths.items() if width is not None]:
            found.append(f"{' and '.join(fine)}, under --min-feature-mm")
        return found


def find_faults(design: np.ndarray, outline: Outline, block: Block, min_feature_mm: float) -> Faults:
    pixel_mm = block.cell_mm / len(design)
    limit = min(math.ceil(min_feature_mm / pixel_mm - 1e-9), len(design))
    widths = (least_width(phase, limit) for phase in (design, 1 - design))
    strut, gap = (width * pixel_mm if width < limit else None for width in widths)
    right, below, diagonal = (np.roll(design, shift, (0, 1)) for shift in ((0, -1), (-1, 0), (-1, -1)))
    contacts = int(((design == diagonal) & (right == below) & (design != right)).sum())
    return Faults(sum(signed_area(ring) > 0 for ring in outline[:-1]), contacts, strut, gap)
