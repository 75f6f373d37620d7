"""The step that turns designs into blocks to print."""

from pathlib import Path

from gust_train.errors import blaming
from gust_train.geometry.block import Block
from gust_train.geometry.files import read_designs
from gust_train.platform.staging import through_s3
from gust_train.printing.layout import Plate
from gust_train.printing.order import PrintOrder, prepare_order
from gust_train.progress import Progress
from gust_train.reports.printing import check_order_folder, write_order_folder


@through_s3()
def plate(
    designs: Path,
    out: Path,
    *,
    cell_mm: float | None,
    grid: int | None,
    frame_mm: float | None,
    thickness_mm: float | None,
    copies: int,
    plate_mm: str,
    gap_mm: float,
    min_feature_mm: float,
    choose: int | None,
    solid: str | None,
    seed: int,
    progress: Progress,
) -> PrintOrder:
    check_order_folder(out, [designs])
    build_plate, given = Plate.of(plate_mm, gap_mm), read_designs(designs, solid=solid)
    with blaming(designs):
        order = prepare_order(
            given,
            Block.of(given, cell_mm=cell_mm, grid=grid, frame_mm=frame_mm, thickness_mm=thickness_mm),
            build_plate,
            copies=copies,
            min_feature_mm=min_feature_mm,
            choose=choose,
            seed=seed,
            progress=progress,
        )
    write_order_folder(order, out, progress)
    return order
