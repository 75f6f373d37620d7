"""Images of designs. Light is solid unless the user says otherwise, and transparent is always void."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import Cells, CellSet
from gust_train.geometry.files.arrays import named_after
from gust_train.geometry.files.limits import check_cells, most_pixels

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm"}

_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM"]
_STRAY_PERCENT = 0.1  # A few hot or dead pixels must not set an image's dark and light.


class _Page(NamedTuple):
    pixels: Cells
    assumed_light: bool


def read_image(path: Path, solid: str | None, layout: bool) -> tuple[CellSet, int]:
    """Every page as a design, and the number of pages that look inverted, which a free `layout` never does."""
    from PIL import Image, ImageOps, ImageSequence

    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        try:
            image = Image.open(path, formats=_FORMATS)
        except Image.DecompressionBombError:
            raise InputError(f"It is over the limit of {most_pixels(layout):,} pixels. Scale it down.") from None
    pages: list[_Page] = []
    with image:
        # The further pictures in a camera's JPEG are previews, not cells.
        frames = [image] if image.format == "MPO" else ImageSequence.Iterator(image)
        for frame in frames:
            check_cells(len(pages) + 1, (frame.height, frame.width), layout=layout)
            pages.append(_split(ImageOps.exif_transpose(frame), solid))
    if len({page.pixels.shape for page in pages}) > 1:
        raise InputError("Its pages differ in size. Save each as a file of its own.")
    inverted = sum(_void_connects(page.pixels) for page in pages if page.assumed_light and not layout)
    return named_after(path, np.stack([page.pixels for page in pages])), inverted


def inverted_error() -> InputError:
    return InputError(
        "Light is taken as solid, but here it is the dark phase that connects across the cell. "
        "Say which is solid: --solid black or --solid white."
    )


def _void_connects(pixels: Cells) -> bool:
    from gust_train.geometry.topology import connectivity

    return bool(connectivity(1 - pixels[None]).connected[0])


def _split(image: "Image", solid: str | None) -> _Page:
    grey, opaque, white = _grey_and_opaque(image)
    if not opaque.all():
        if not opaque.any() or np.ptp(grey[opaque]) < white / 2:
            return _Page(opaque.view(np.uint8), assumed_light=False)
        if solid is None:
            raise InputError(
                "It has transparent, dark and light parts. Name the solid: --solid black or --solid white."
            )
    light = grey > _midway(grey[opaque], white)
    return _Page((opaque & (light != (solid == "black"))).view(np.uint8), assumed_light=solid is None)


def _grey_and_opaque(image: "Image") -> tuple[np.ndarray, np.ndarray, int]:
    """Brightness at full depth, where it is opaque, and the brightness of white."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to 8 bits on converting them.
        grey = np.asarray(image, np.float32)
        if not np.isfinite(grey).all():
            raise InputError("It holds NaN or infinite pixels. Replace them.")
        return grey, grey != image.info.get("transparency", np.nan), 1 if image.mode == "F" else 65535
    if image.mode in ("1", "L", "RGB") and not image.has_transparency_data:
        return np.asarray(image.convert("L")), np.broadcast_to(True, image.size[::-1]), 255
    colour = image.convert("RGBA")
    alpha = np.asarray(colour.getchannel("A"))
    return np.asarray(colour.convert("L")), alpha > alpha.max() // 2, 255


def _midway(grey: np.ndarray, white: int) -> float:
    dark, light = np.percentile(grey, [_STRAY_PERCENT, 100 - _STRAY_PERCENT], method="nearest")
    if dark == light:
        dark, light = grey.min(), grey.max()
    if dark != light:
        return (float(dark) + float(light)) / 2
    if dark not in (0, white):
        raise InputError("It is all one shade of grey. Draw solid in white and void in black.")
    return white / 2
