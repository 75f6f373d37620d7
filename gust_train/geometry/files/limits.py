"""How much a file may hold. Readers check a header against these before they unpack anything."""

from gust_train.errors import InputError

MAX_CELL_PIXELS = 4096 * 4096
MAX_LAYOUT_PIXELS = 160_000_000
MAX_CELLS = 2_000_000
MAX_TOTAL_PIXELS = 2**31
MAX_STREAMED_PIXELS = 2**35
"""Of cells that are never all in memory."""
MAX_UNPACKED_BYTES = 2**31
MAX_GRID_BYTES = 2**27
MAX_COMPARED_CELLS = 5000
"""A design's cells are compared pair by pair, so memory grows with the square of their number."""


def most_pixels(layout: bool) -> int:
    return MAX_LAYOUT_PIXELS if layout else MAX_CELL_PIXELS


def check_cells(count: int, shape: tuple[int, int], *, layout: bool = False, streamed: bool = False) -> None:
    """Refuse ``count`` cells, or free layouts, of ``(H, W)`` pixels if they are too large or too many."""
    height, width = shape
    if height * width > most_pixels(layout):
        kind, fix = ("layout", "Split it into parts") if layout else ("cell", "Scale it down")
        raise InputError(
            f"A {kind} of {height:,} × {width:,} pixels is over the limit of {most_pixels(layout):,} pixels. {fix}."
        )
    check_total(count, count * height * width, streamed)


def check_total(count: int, pixels: int, streamed: bool = False) -> None:
    if count > MAX_CELLS:
        raise InputError(f"{count:,} cells are over the limit of {MAX_CELLS:,}. Split them into parts.")
    if pixels > (most := MAX_STREAMED_PIXELS if streamed else MAX_TOTAL_PIXELS):
        raise InputError(f"{pixels:,} pixels in all are over the limit of {most:,}. Split them into parts.")


def check_bytes(size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"Its {size / 2**20:,.0f} MiB of data are over the limit of {limit // 2**20:,} MiB. "
            "Save the cells as uint8 in an .npz file, or split them into parts."
        )
