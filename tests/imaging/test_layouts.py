import cv2
import numpy as np
import pytest

import gust_train as gust
from gust_train.errors import InputError
from gust_train.imaging.layouts.data_bar import picture_rows
from gust_train.imaging.layouts.pairs import Measures
from gust_train.imaging.layouts.registration import register
from gust_train.imaging.layouts.segmentation import list_layouts, segment_micrographs
from gust_train.imaging.layouts.tiles import Outline, largest_side
from gust_train.imaging.sources import list_sources

from .microscope import etched, micrograph, random_layout, view

LAYOUT = random_layout(1)
MADE = etched(LAYOUT)
SIZE = (390, 300)
PLAIN = micrograph(MADE, view(LAYOUT, SIZE, 0.75), SIZE)


def registered(layout, picture):
    return register(layout, picture.astype(np.float32) / 255)


def segmented(pictures, layouts, **options):
    return segment_micrographs(list_sources(pictures), list_layouts(layouts), **options)


def misplacement(found, matrix):
    """The most, in the micrograph's pixels, over all that it shows."""
    rows, columns = np.add(np.nonzero(found.seen), np.reshape(found.corner, (2, 1)))
    return np.abs((found.matrix[:2] - matrix) @ [columns, rows, np.ones(len(rows))]).max()


@pytest.mark.parametrize(
    ("placing", "look"),
    [
        ({"scale": 0.75}, {}),
        ({"scale": 0.7, "degrees": 2, "offset": (9, -7)}, {"dark": True, "bar": 40}),
        ({"scale": 1.3, "degrees": 143, "offset": (40, 20)}, {"bar": 36, "noise": 25}),
        ({"scale": 0.55, "degrees": -70, "mirrored": True}, {"dark": True}),
    ],
    ids=["same field", "dark with a bar", "a turned and noisy crop", "mirrored in a wider field"],
)
def test_a_pair_is_registered_and_what_was_made_is_recovered(placing, look):
    matrix = view(LAYOUT, SIZE, **placing)
    found = registered(LAYOUT, micrograph(MADE, matrix, SIZE, **look))
    assert misplacement(found, matrix) < 0.6
    made = MADE[found.corner[0] :, found.corner[1] :][: len(found.made), : found.made.shape[1]]
    assert np.mean((found.made != made)[found.seen]) < 0.2 * np.mean(MADE != LAYOUT)
    measures = Measures.of(found)
    assert (found.dark, measures.mirrored) == (look.get("dark", False), placing.get("mirrored", False))
    assert measures.degrees == pytest.approx(placing.get("degrees", 0), abs=0.2)
    assert 0 <= found.bar_rows - look.get("bar", 0) <= 4


def test_a_repeating_pattern_is_found_without_keypoints():
    rows, columns = np.mgrid[:400, :520] % 80
    holes = ((rows - 40) ** 2 + (columns - 40) ** 2 > 25**2).view(np.uint8)
    found = registered(holes, micrograph(holes, view(holes, SIZE, 1.15, 20), SIZE))
    assert Measures.of(found).scale == pytest.approx(1 / 1.15, rel=0.005)
    assert Measures.of(found).wrong < 0.02


def test_parallel_lines_stay_in_the_field_that_they_came_in():
    lines = np.tile(np.arange(520) % 60 < 24, (400, 1)).view(np.uint8)
    matrix = view(lines, SIZE, 0.75)
    assert misplacement(registered(lines, micrograph(lines, matrix, SIZE)), matrix) < 3


def test_a_gross_defect_stays_in_and_does_not_move_the_rest():
    broken, matrix = MADE.copy(), view(LAYOUT, SIZE, 0.75)
    broken[60:180, 80:220] = 0
    found = registered(LAYOUT, micrograph(broken, matrix, SIZE))
    assert misplacement(found, matrix) < 0.6
    assert not found.made[65:175, 85:215].any()


def test_a_data_bar_is_found_through_jpeg_at_either_end():
    picture = micrograph(MADE, view(LAYOUT, SIZE, 0.75), SIZE, bar=44)
    grey = cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], 0) / 255
    assert 295 <= picture_rows(grey).stop <= 300
    assert 44 <= picture_rows(grey[::-1]).start <= 49


def test_pairs_that_fail_are_reported_and_the_rest_give_tiles():
    pictures = [PLAIN, PLAIN[::-1, ::-1] // 2, PLAIN, np.full((64, 64), 9, np.uint8)]
    result = segmented(pictures, [LAYOUT, random_layout(2), LAYOUT, LAYOUT], tile=128)
    assert [bool(pair.tiles) for pair in result.pairs] == [True, False, False, False]
    assert "photo-2 with layout-2: It does not show this layout" in result.problems[0]
    assert "same picture as photo-1" in result.problems[1]
    tiles = result.cells
    assert (tiles.shape, tiles.periodic) == ((128, 128), False)
    assert tiles.name[-1] == "layout-1 row 272 column 392"
    np.testing.assert_array_equal(tiles.nominal[-1], LAYOUT[272:, 392:])
    assert np.mean(tiles.fabricated[-1] != MADE[272:, 392:]) < 0.02
    assert tiles.ends[[0, 6, -1]].tolist() == [[True, False, True, False], [False] * 4, [False, True, False, True]]


def test_a_pattern_that_goes_on_beyond_its_layout_has_no_ends():
    picture = micrograph(MADE, view(LAYOUT, SIZE, 0.75), SIZE)
    result = segmented(picture, LAYOUT[30:-30, 40:-40])
    assert not result.ends
    assert not result.cells.ends.any()


def test_tiles_are_added_to_a_set_once():
    other = random_layout(3)
    pictures = [PLAIN, micrograph(etched(other), view(other, SIZE, 0.75), SIZE)]
    first = segmented(PLAIN, LAYOUT, tile=256).cells
    both = segmented(pictures, [LAYOUT, other], earlier=first)
    assert "already" in both.problems[0]
    assert both.cells.content_hash() == segmented(pictures, [LAYOUT, other], tile=256).cells.content_hash()


def test_tiles_stay_within_a_turned_view_and_cover_most_of_it():
    rows, columns = np.mgrid[:900, :900]
    diamond = np.abs(rows - 450) + np.abs(columns - 450) < 440
    outline = Outline.of(diamond)
    side, covered = largest_side([outline]), np.zeros_like(diamond)
    for top, left in outline.corners(side):
        covered[top : top + side, left : left + side] = True
    assert side >= 96
    assert not (covered & ~diamond).any()
    assert covered.sum() > 0.78 * diamond.sum()


@pytest.mark.parametrize(
    ("layouts", "options", "message"),
    [
        ([LAYOUT, LAYOUT], {}, "1 micrographs and 2 layouts"),
        (LAYOUT, {"tile": 8}, "--tile is 8"),
        (LAYOUT, {"tile": 512}, "No tile of 512 pixels fits"),
        (LAYOUT * 0, {}, "all solid or all void"),
        (LAYOUT, {"earlier": gust.CellSet(np.eye(64))}, "holds unit cells"),
    ],
)
def test_mistakes_are_named(layouts, options, message):
    with pytest.raises(InputError, match=message):
        segmented(PLAIN, layouts, **options)


def test_a_measured_micrograph_is_placed_alike_when_turned_cropped_and_inverted(shared_data):
    stem = shared_data / "prefab-gds-sem" / "random_lpass_0.10_1"
    (layout,), picture = list_layouts(f"{stem}-layout.png"), cv2.imread(f"{stem}-sem.png", cv2.IMREAD_GRAYSCALE)
    whole, turn = registered(layout.pixels, picture), view(picture, (900, 700), 0.9, 25)
    assert 0.035 < Measures.of(whole).wrong < 0.045
    assert (
        misplacement(registered(layout.pixels, 255 - cv2.warpAffine(picture, turn, (900, 700))), turn @ whole.matrix)
        < 3
    )
