"""Outlines for cutters. Holes come before the rim, so that a block is cut free last, and nothing else is drawn."""

from pathlib import Path
from xml.sax.saxutils import escape

from gust_train.printing.outlines import Outline

# Many laser drivers cut only red hairlines, and engrave the rest.
_HAIRLINE_MM = 0.025


def svg_path(outline: Outline, side_mm: float) -> str:
    """Path data in millimetres, where y points down."""
    flipped = (ring * (1, -1) + (0, side_mm) for ring in outline)
    digits = 5 - int(f"{side_mm:e}".partition("e")[2])
    points = (("%g,%g " * len(ring)) % tuple((ring.round(digits) + 0).ravel().tolist()) for ring in flipped)
    return "".join(f"M{each}Z" for each in points)


def write_svg(outline: Outline, side_mm: float, name: str, path: Path) -> None:
    side = f"{side_mm:.9g}"
    path.write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{side}mm" height="{side}mm" viewBox="0 0 {side} {side}">\n'
        f"<title>{escape(name)}</title>\n"
        f'<path fill="none" stroke="#ff0000" stroke-width="{min(_HAIRLINE_MM, side_mm / 500):g}" '
        f'd="{svg_path(outline, side_mm)}"/>\n</svg>\n',
        encoding="utf-8",
    )


def write_dxf(outline: Outline, path: Path) -> None:
    """Closed polylines, in release 2000: the oldest that states its unit."""
    from ezdxf import filemanagement, options, units

    # Fixed dates and ids, so that the same outline gives the same bytes and DVC sees no change.
    before, options.write_fixed_meta_data_for_testing = options.write_fixed_meta_data_for_testing, True
    try:
        drawing = filemanagement.new("R2000", units=units.MM)
        for ring in outline:
            polyline = drawing.modelspace().add_lwpolyline([], close=True)
            # All at once: appending point by point copies the whole array each time. The zeros are widths and bulge.
            polyline.lwpoints.extend([(x, y, 0, 0, 0) for x, y in ring.round(9).tolist()])
        drawing.saveas(path)
    finally:
        options.write_fixed_meta_data_for_testing = before
