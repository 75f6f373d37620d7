"""The function that turns designs into blocks to print."""

from pathlib import Path

from gust_train.api.arguments import Designs, as_cellset
from gust_train.geometry.block import Block
from gust_train.printing.layout import Plate
from gust_train.printing.order import PrintOrder, prepare_order
from gust_train.reports.printing import check_order_folder, write_order_folder


def plate(
    designs: Designs,
    cell_mm: float | None = None,
    *,
    grid: int | None = None,
    frame_mm: float | None = None,
    thickness_mm: float | None = None,
    copies: int = 2,
    plate_mm: str | tuple[float, float] = (200, 200),
    gap_mm: float = 3.0,
    min_feature_mm: float = 0.4,
    choose: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
) -> PrintOrder:
    """Blocks to print, and their places on build plates. `out` names a folder to write their files to.

    Sizes that are left out are the designs' own, or else 5 × 5 cells, 2 mm thick, in a frame of 1.5 mm.
    """
    if out is not None:
        check_order_folder(out)
    given = as_cellset(designs)
    block = Block.of(given, cell_mm=cell_mm, grid=grid, frame_mm=frame_mm, thickness_mm=thickness_mm)
    order = prepare_order(
        given, block, Plate.of(plate_mm, gap_mm), copies=copies, min_feature_mm=min_feature_mm, choose=choose, seed=seed
    )
    if out is not None:
        write_order_folder(order, out)
    return order
