"""Images of designs. Light is solid unless the user says otherwise, and transparent is always void."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import Cells, CellSet
from gust_train.geometry.files.arrays import named_after
from gust_train.geometry.files.decoding import deep_colour, opened_image
from gust_train.geometry.files.limits import check_cells, most_pixels

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pbm", ".pgm", ".ppm"}

_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM"]
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_STRAY_PERCENT = 0.1  # A few hot or dead pixels must not set an image's dark and light.


class _Page(NamedTuple):
    pixels: Cells
    assumed_light: bool


def read_image(path: Path, solid: str | None, layout: bool) -> tuple[CellSet, int]:
    """Every page as a design, and the number of pages that look inverted, which a free `layout` never does."""
    from PIL import Image, ImageOps, ImageSequence

    pages: list[_Page] = []
    try:
        with opened_image(path, _FORMATS) as image:
            # The further pictures in a camera's JPEG are previews, not cells.
            count, size = 1 if image.format == "MPO" else getattr(image, "n_frames", 1), image.size
            check_cells(count, size[::-1], layout=layout)
            for frame in islice(ImageSequence.Iterator(image), count):
                if frame.size != size:
                    raise InputError("Its pages differ in size. Save each as a file of its own.")
                deep = deep_colour(path, frame) if count == 1 else None
                pages.append(_split(*_grey_and_opaque(ImageOps.exif_transpose(frame), deep), solid))
    except Image.DecompressionBombError:
        raise InputError(f"It is over the limit of {most_pixels(layout):,} pixels. Scale it down.") from None
    except Image.UnidentifiedImageError:
        raise InputError(
            "It is cut short, no image, or has more than 32 bits a pixel. Save it again, as PNG."
        ) from None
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


def _split(grey: np.ndarray, opaque: np.ndarray, white: int, solid: str | None) -> _Page:
    if not opaque.all():
        if not opaque.any() or np.ptp(grey[opaque]) < white / 2:
            return _Page(opaque.view(np.uint8), assumed_light=False)
        if solid is None:
            raise InputError(
                "It has transparent, dark and light parts. Name the solid: --solid black or --solid white."
            )
    light = grey > _midway(grey[opaque], white)
    return _Page((opaque & (light != (solid == "black"))).view(np.uint8), assumed_light=solid is None)


def _grey_and_opaque(image: "Image", deep: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, int]:
    """Brightness at full depth, where it is opaque, and the brightness of white."""
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to 8 bits on converting them.
        grey = np.asarray(image, np.float32)
        if not np.isfinite(grey).all():
            raise InputError("It holds NaN or infinite pixels. Replace them.")
        return grey, grey != image.info.get("transparency", np.nan), 1 if image.mode == "F" else 65535
    opaque = np.broadcast_to(True, image.size[::-1])
    if image.has_transparency_data or image.mode not in ("1", "L", "RGB"):
        image = image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
        opaque = alpha > alpha.max() // 2
    if deep is not None:
        return (deep @ _LUMA).round(), opaque, 65535
    return np.asarray(image.convert("L")), opaque, 255


def _midway(grey: np.ndarray, white: int) -> float:
    dark, light = np.percentile(grey, [_STRAY_PERCENT, 100 - _STRAY_PERCENT], method="nearest")
    if dark == light:
        dark, light = grey.min(), grey.max()
    if dark != light:
        return (float(dark) + float(light)) / 2
    if dark not in (0, white):
        raise InputError("It is all one shade of grey. Draw solid in white and void in black.")
    return white / 2
