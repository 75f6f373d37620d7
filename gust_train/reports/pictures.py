"""Cells as PNG pictures that a page carries inside itself."""

import base64
import io

import numpy as np
from PIL import Image

VOID, SOLID = (244, 246, 248), (38, 50, 66)
DOUBT, THIN_STRUT, NARROW_GAP = (235, 104, 24), (214, 40, 57), (255, 183, 3)
MISSING = (86, 180, 233)


def _embedded(indices: np.ndarray, palette: np.ndarray | list[tuple[int, int, int]]) -> str:
    image, file = Image.fromarray(indices.astype(np.uint8)), io.BytesIO()
    image.putpalette(np.asarray(palette, np.uint8).tobytes())
    image.save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def jpeg_picture(file: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(file).decode()}"


def cell_picture(cell: np.ndarray) -> str:
    return _embedded(cell, [VOID, SOLID])


def uncertainty_picture(solid_share: np.ndarray) -> str:
    """Void and solid where all samples agree, and orange where half of them are solid."""
    # The square root lets a defect that strikes a pixel once in a hundred cells show.
    doubt = np.sqrt(1 - np.abs(2 * solid_share - 1))
    position = np.where(solid_share < 0.5, doubt / 2, 1 - doubt / 2)
    shades = np.linspace(0, 1, 33)
    palette = np.column_stack([np.interp(shades, [0, 0.5, 1], each) for each in zip(VOID, DOUBT, SOLID, strict=True)])
    return _embedded(np.round(32 * position), palette)


def novelty_picture(design: np.ndarray, struts: np.ndarray, gaps: np.ndarray) -> str:
    return _embedded(np.select([struts, gaps], [2, 3], design.astype(int)), [VOID, SOLID, THIN_STRUT, NARROW_GAP])


def difference_picture(solid_share: np.ndarray, design: np.ndarray) -> str:
    """The design, turning orange where cells have solid that it lacks, and blue where they lack its solid."""
    shades = np.linspace(0, 1, 17)[:, None]
    palette = np.vstack([(1 - shades) * plain + shades * wrong for plain, wrong in ((VOID, DOUBT), (SOLID, MISSING))])
    return _embedded(17 * design + np.round(16 * np.abs(solid_share - design)), palette)
