"""Photos from files and arrays: upright, at full depth, and with the lens's focal length where it is recorded."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps

from gust_train.errors import InputError
from gust_train.geometry.files.decoding import deep_colour, opened_image

MAX_PHOTO_PIXELS = 120_000_000
SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".heic", ".heif", ".bmp", ".webp"}

_FORMATS = ["JPEG", "PNG", "TIFF", "HEIF", "BMP", "WEBP"]
_LEAST_SIDE = 32
_FILM_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}
_TOO_LARGE = f"It is over the limit of {MAX_PHOTO_PIXELS:,} pixels. Scale it down."

pillow_heif.register_heif_opener(thumbnails=False)


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray
    """`(H, W)` or RGB `(H, W, 3)`, uint8 or uint16."""
    focal_pixels: float | None = None
    linear: bool = False
    """Whether values are proportional to light. Otherwise they are sRGB."""
    white: int = 255

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @classmethod
    def of(cls, array: ArrayLike, focal_pixels: float | None = None, linear: bool = False) -> "Photo":
        """From grey, RGB or RGBA values: whole numbers of 8 or 16 bits, or fractions of white."""
        pixels = np.asarray(array)
        channels = pixels.shape[2] if pixels.ndim == 3 else 1
        if pixels.ndim not in (2, 3) or channels > 4 or pixels.dtype.kind not in "biuf":
            raise InputError(f"It has shape {pixels.shape} and type {pixels.dtype}. Give numbers, (H, W) or (H, W, 3).")
        _check_size(pixels.shape[1], pixels.shape[0])
        if pixels.ndim == 3:
            pixels = pixels[..., :3] if channels > 2 else pixels[..., 0]
        if pixels.dtype not in (np.uint8, np.uint16):
            if not np.isfinite(pixels).all():
                raise InputError("It holds NaN or infinite pixels. Replace them.")
            pixels = (pixels.clip(0).astype(np.float32) * (65535 / _white(pixels.max(), 1))).round().astype(np.uint16)
        white = 255 if pixels.dtype == np.uint8 else _white(pixels.max(), 255)
        return cls(np.ascontiguousarray(pixels), focal_pixels, linear, white)


def read_photo(path: Path, linear: bool = False) -> Photo:
    try:
        with opened_image(path, _FORMATS) as image:
            _check_size(*image.size)
            deep = deep_colour(path, image)
            focal = _focal_pixels(image)
            linear = linear or image.info.get("gamma") == 1
            # Transparency matters more than the lower 8 bits do.
            if deep is not None and image.mode == "RGBA" and np.asarray(image.getchannel("A")).min() < 128:
                deep = None
            return Photo.of(_upright(image) if deep is None else deep, focal, linear)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except Image.UnidentifiedImageError:
        raise InputError("It is no JPEG, PNG, TIFF or HEIC image. Export it as one of those.") from None
    except Exception as error:
        # Decoders raise nearly every kind of exception on damaged bytes.
        raise InputError(f"It is damaged or cut short ({str(error)[:120]}). Save or copy it again.") from error


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PHOTO_PIXELS:
        raise InputError(_TOO_LARGE)
    if min(width, height) < _LEAST_SIDE:
        raise InputError(f"At {width} × {height} pixels it is too small to show a block. Give the full-size photo.")


def _white(brightest: float, least: int) -> int:
    """Sensors of 10 to 14 bits leave the top bits of their files empty."""
    whites = (1, 255, 1023, 4095, 16383, 65535)
    return next((white for white in whites if white >= max(brightest, least)), math.ceil(brightest))


def _upright(image: Image.Image) -> np.ndarray:
    # The HEIC and TIFF decoders turn the pixels themselves, and then clear the tag that this looks at.
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data and not image.mode.startswith(("I", "F")):
        return _on_plain_ground(image.convert("RGBA"))
    return np.asarray(
        image if image.mode.startswith(("I", "F")) or image.mode in ("L", "RGB") else image.convert("RGB")
    )


def _on_plain_ground(image: Image.Image) -> np.ndarray:
    """Transparent is void, so it gets the shade that is furthest from the rest."""
    dark = cv2.mean(np.asarray(image.convert("L")), np.asarray(image.getchannel("A")))[0] < 128
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white" if dark else "black"), image))


def _focal_pixels(image: Image.Image) -> float | None:
    exif, tag = image.getexif(), ExifTags.Base
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}

    def number(key: int) -> float:
        try:
            return value if 0 < (value := float(tags[key])) < math.inf else 0.0
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            return 0.0

    if on_film := number(tag.FocalLengthIn35mmFilm):
        return on_film / _FILM_DIAGONAL_MM * math.hypot(*image.size)
    per_mm = number(tag.FocalPlaneXResolution) / _MM_PER_UNIT.get(int(number(tag.FocalPlaneResolutionUnit)), 25.4)
    recorded_side = max(number(tag.ExifImageWidth), number(tag.ExifImageHeight)) or max(image.size)
    return number(tag.FocalLength) * per_mm * max(image.size) / recorded_side or None
