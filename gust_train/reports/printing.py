"""The folder that `plate` writes: the printer's files, and a sheet that shows what is where."""

import math
from collections.abc import Iterable
from pathlib import Path

from gust_train.outputs import check_output_folder, replacing_folder
from gust_train.printing.drawings import svg_path
from gust_train.printing.files import write_files
from gust_train.printing.order import PrintOrder
from gust_train.progress import Progress, silent
from gust_train.reports.pages import write_page

_KIND = "plate"
# What both A4 and Letter hold, beside margins and a heading.
_PAPER_MM = (180, 200)
_LEAST_DRAWN_MM = 10


def check_order_folder(out: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    check_output_folder(out, _KIND, inputs)


def write_order_folder(order: PrintOrder, out: str | Path, progress: Progress = silent) -> None:
    side = order.block.side_mm
    with replacing_folder(out, _KIND) as draft:
        write_files(order, draft, progress)
        write_page(
            draft / "sheet.html",
            "sheet.html",
            order=order,
            paths=[svg_path(part.outline, side) for part in order.parts],
            plate_scale=_scale(order.plate.width_mm, order.plate.depth_mm),
            block_scale=_scale(side, side),
        )


def _scale(width: float, height: float) -> float:
    """Paper over real length: 1, unless the drawing would not fit the page or would be too small to see."""
    fits = min(_PAPER_MM[0] / width, _PAPER_MM[1] / height)
    if fits < 1:
        step = 10 ** (math.floor(math.log10(fits)) - 1)
        return math.floor(round(fits / step, 6)) * step
    return 10 ** max(0, math.ceil(math.log10(_LEAST_DRAWN_MM / max(width, height))))
