import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import ExifTags, Image

import gust_train as gust
from gust_train.imaging.photos import Photo, read_photo
from gust_train.imaging.sources import list_sources

from .simple_camera import assert_faithful, inner, snapshot

UPRIGHT = np.kron(np.array([(20, 60, 100), (140, 180, 220)], np.uint8), np.ones((32, 32), np.uint8))
# How a camera stores an upright picture under each value of the EXIF tag.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.T,
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].T,
    8: np.rot90(UPRIGHT, -1),
}


def exif_with(orientation=1, **tags):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    if tags:
        exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in tags.items()})
    return exif.tobytes()


def write_deep_colour_tiff(path, pixels, orientation):
    """Neither Pillow nor OpenCV writes 16-bit colour with an orientation."""
    height, width, _ = pixels.shape
    tags = {256: width, 257: height, 258: 16, 259: 1, 262: 2, 273: 122, 274: orientation, 277: 3, 279: pixels.nbytes}
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    path.write_bytes(b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + pixels.astype("<u2").tobytes())


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "grey16.tif", "colour16.tif", "heic"])
def test_orientation_is_applied_once(kind, orientation):
    stored, path = np.ascontiguousarray(STORED[orientation]), Path(f"photo.{kind}")
    if kind == "colour16.tif":
        write_deep_colour_tiff(path, np.dstack([stored * np.uint16(257)] * 3), orientation)
    else:
        pixels = stored * np.uint16(257) if "16" in kind else np.dstack([stored] * 3)
        Image.fromarray(pixels).save(path, exif=exif_with(orientation))
    photo = read_photo(path)
    grey = np.atleast_3d(photo.pixels)[..., 0] / photo.white * 255
    assert grey.shape == UPRIGHT.shape and np.abs(grey - UPRIGHT).mean() < 3
    assert photo.pixels.itemsize == (2 if "16" in kind else 1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("shape", [(40, 50), (40, 50, 3)])
def test_all_sixteen_bits_are_kept(suffix, shape):
    pixels = np.random.default_rng(0).integers(0, 2**16, shape, np.uint16)
    cv2.imwrite(f"photo.{suffix}", pixels if len(shape) == 2 else pixels[..., ::-1])
    assert np.array_equal(read_photo(Path(f"photo.{suffix}")).pixels, pixels)


@pytest.mark.parametrize("kind", ["heic", "16.tif", "12.tif", "float.tif", "palette.png", "clear.png", "cmyk.jpg"])
def test_every_kind_of_file_gives_the_cells(designs, print_of, kind):
    true = print_of(0, grid=3)
    grey = snapshot(true, size=(500, 500), slope=0)
    image = Image.fromarray(grey)
    if kind[0] == "1":
        image = Image.fromarray(grey * np.uint16(257 if kind == "16.tif" else 16))
    elif kind == "float.tif":
        image = Image.fromarray(grey / np.float32(255))
    elif kind == "palette.png":
        order = np.random.default_rng(0).permutation(256).astype(np.uint8)
        image = Image.fromarray(order[grey])
        image.putpalette(np.argsort(order).astype(np.uint8).repeat(3).tobytes())
    elif kind == "clear.png":
        image = Image.fromarray(np.dstack([np.zeros_like(grey), 255 * (grey < 172).view(np.uint8)]))
    else:
        image = image.convert("CMYK" if kind == "cmyk.jpg" else "RGB")
    image.save(f"photo.{kind}")
    assert_faithful(gust.segment(f"photo.{kind}", designs, grid=3).cells.fabricated, inner(true))


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"FocalLengthIn35mmFilm": 72}, 192),
        ({"FocalLength": 50.0, "FocalPlaneXResolution": 40.0, "FocalPlaneResolutionUnit": 3}, 200),
        ({"FocalLength": 50.0, "FocalLengthIn35mmFilm": 0}, None),
    ],
)
def test_the_focal_length_comes_from_exif_data(tags, expected):
    Image.fromarray(UPRIGHT).save("photo.jpg", exif=exif_with(**tags))
    assert read_photo(Path("photo.jpg")).focal_pixels == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT"]
    packed = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    Path("huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(packed))
    with pytest.raises(gust.InputError, match="over the limit of 120,000,000 pixels"):
        read_photo(Path("huge.png"))


@pytest.mark.parametrize("array", [np.zeros(50), np.zeros((5, 50)), np.full((50, 50), np.nan), np.full((50, 50), "a")])
def test_an_array_that_is_no_photo_is_refused(array):
    with pytest.raises(gust.InputError):
        Photo.of(array)


@settings(max_examples=15)
@given(arrays(np.uint8, (9, 11)), st.integers(4, 30), st.integers(2, 5))
def test_any_picture_gives_cells_or_a_message(designs, coarse, scale, grid):
    picture = np.pad(np.tile(coarse, (2, 2)).repeat(scale, 0).repeat(scale, 1), scale)
    try:
        assert len(gust.segment(picture, designs.select([0, 2]), grid=grid).cells.fabricated)
    except gust.InputError as error:
        assert str(error).startswith("No cells were taken from photo-1.\n")


def test_folders_are_read_in_natural_order_and_equal_names_are_told_apart():
    for name in ("b/10.jpg", "b/9.JPG", "b/deep/1.heic", "b/._9.JPG", "b/notes.txt", "a/10.jpg"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert [source.name for source in list_sources(["b", "a"])] == ["9.JPG", "b/10.jpg", "1.heic", "a/10.jpg"]
