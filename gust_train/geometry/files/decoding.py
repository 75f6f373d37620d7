"""What Pillow needs around it to decode an image rightly, be it a design or a photo."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image


@contextmanager
def opened_image(path: Path, formats: list[str]) -> Iterator["Image"]:
    """The image, of which only the header has been read."""
    from PIL import Image

    # Pillow warns from 89 megapixels, which is under the limits here.
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    # Given a path, Pillow maps an uncompressed TIFF into memory, and then scrambles one that lies on its side.
    with path.open("rb") as stream, Image.open(stream, formats=formats) as image:
        yield image


def deep_colour(path: Path, image: "Image") -> np.ndarray | None:
    """Upright RGB `(H, W, 3)` if the image has 16 bits a colour, of which Pillow keeps only the top 8."""
    if image.mode not in ("RGB", "RGBA") or not any(";16" in str(tile.args) for tile in getattr(image, "tile", ())):
        return None
    import cv2

    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
