import cv2
import numpy as np
import pytest
from PIL import Image

from gust_train.geometry.files import read_designs


def two_tone(cell, solid, void, dtype=np.uint8):
    return Image.fromarray(np.array([void, solid], dtype)[cell])


def palette(cell):
    image = Image.fromarray(1 - cell)
    image.putpalette([255, 255, 255, 0, 0, 0])
    return image


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("one-bit.png", lambda cell: Image.fromarray(cell > 0)),
        ("labels.png", Image.fromarray),
        ("palette.png", palette),
        ("palette.gif", palette),
        ("dim.BMP", lambda cell: two_tone(cell, 90, 40)),
        ("deep.png", lambda cell: two_tone(cell, 3000, 1000, np.uint16)),
        ("deep.tif", lambda cell: two_tone(cell, 1010, 1000, np.uint16)),
        ("density.tiff", lambda cell: two_tone(cell, 0.9, 0.1, np.float32)),
        ("colour.jpg", lambda cell: two_tone(cell, (250, 220, 120), (10, 20, 90))),
        ("opaque.png", lambda cell: two_tone(cell, (255, 255, 255, 255), (0, 0, 0, 255))),
        ("black on clear.png", lambda cell: two_tone(cell, (0, 0, 0, 255), (255, 255, 255, 0))),
        ("white on clear.png", lambda cell: two_tone(cell, (255, 255), (255, 0))),
    ],
)
def test_images_of_every_mode(tmp_path, cell, name, draw):
    draw(cell).save(tmp_path / name)
    assert np.array_equal(read_designs(tmp_path / name).nominal, [cell])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_exif_turns_an_image_once(tmp_path, cell, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    two_tone(np.rot90(cell), 255, 0).save(tmp_path / f"turned{suffix}", exif=exif)
    assert np.array_equal(read_designs(tmp_path).nominal, [cell])


@pytest.mark.parametrize("orientation", [5, 6, 8])
def test_an_oblong_tiff_that_lies_on_its_side(tmp_path, cell, orientation):
    oblong, exif = np.tile(cell, (1, 2)), Image.Exif()
    exif[0x0112] = orientation
    stored = {5: oblong.T, 6: np.rot90(oblong), 8: np.rot90(oblong, -1)}[orientation]
    two_tone(stored, 255, 0).save(tmp_path / "turned.tif", exif=exif)
    assert np.array_equal(read_designs(tmp_path).nominal, [oblong])


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(
    ("solid", "void"),
    [((1, 1, 1), (0, 0, 0)), ((200, 200, 200, 65535), (9, 9, 9, 65535)), ((0, 0, 0, 65535), (0,) * 4)],
)
def test_all_sixteen_bits_of_a_colour_count(tmp_path, cell, suffix, solid, void):
    cv2.imwrite(tmp_path / f"deep{suffix}", np.array([void, solid], np.uint16)[cell])
    assert np.array_equal(read_designs(tmp_path).nominal, [cell])


def test_too_many_pages_are_refused_before_any_is_decoded(tmp_path, stack, refused, monkeypatch):
    first, *rest = (two_tone(cell, 255, 0) for cell in stack)
    first.save(tmp_path / "pages.tif", save_all=True, append_images=rest)
    monkeypatch.setattr("gust_train.geometry.files.limits.MAX_CELLS", 2)
    refused(tmp_path / "pages.tif", "5 cells are over the limit")


def test_a_hot_pixel_does_not_move_the_split(tmp_path, cell):
    large = np.tile(cell, (5, 5))
    grey = large.astype(np.uint16) * 900 + 100
    grey[1, 1] = 65535
    Image.fromarray(grey).save(tmp_path / "hot.png")
    assert np.array_equal(read_designs(tmp_path).nominal, [large])


def test_pages_are_a_stack(tmp_path, stack):
    first, *rest = (two_tone(cell, 255, 0) for cell in stack)
    first.save(tmp_path / "pages.tif", save_all=True, append_images=rest)
    assert np.array_equal(read_designs(tmp_path).nominal, stack)


def test_a_connected_dark_phase_needs_the_users_word(tmp_path, cell, refused):
    path = tmp_path / "ink.png"
    two_tone(cell, 0, 255).save(path)
    refused(path, "--solid black or --solid white")
    assert np.array_equal(read_designs(path, solid="black").nominal, [cell])
    assert np.array_equal(read_designs(path, solid="white").nominal, [1 - cell])


def test_two_tones_beside_transparency_need_the_users_word(tmp_path, cell, refused):
    pixels = np.array(two_tone(cell, (0, 255), (255, 255)))
    pixels[0, 0] = 0
    Image.fromarray(pixels).save(tmp_path / "a.png")
    refused(tmp_path / "a.png", "transparent, dark and light")
    assert np.array_equal(read_designs(tmp_path, solid="black").nominal, [cell])


def test_white_is_all_solid_and_grey_is_refused(tmp_path, refused):
    Image.new("L", (4, 4), 255).save(tmp_path / "white.png")
    Image.new("L", (4, 4), 128).save(tmp_path / "grey.png")
    assert read_designs(tmp_path / "white.png").nominal.all()
    refused(tmp_path / "grey.png", "one shade")


@pytest.mark.parametrize("side", [5000, 10000, 50000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, refused, side):
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    refused(tmp_path / "huge.pgm", "over the limit")
