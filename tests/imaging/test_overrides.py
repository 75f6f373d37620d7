import unicodedata
from pathlib import Path

import numpy as np
import pytest

import gust_train as gust
from gust_train.imaging.overrides import read_overrides

from .simple_camera import assert_faithful, inner, only_reading, snapshot

HEADER = "photo,block,action,value\n"


def written(text):
    Path("fix.csv").write_text(text, encoding="utf-8")
    return Path("fix.csv")


def test_cells_blocks_and_photos_are_kept_or_dropped(designs, print_of):
    photos = [snapshot(print_of(0), print_of(3), size=(1300, 700)), snapshot(print_of(2))]
    rows = "photo-1,1,drop,r2c2 r4c4\nphoto-1,,keep,R1C3\nphoto-1,2,skip,\nphoto-2,,skip,\n"
    result = gust.segment(photos, designs, overrides=written(HEADER + rows))
    assert_faithful(result.cells.fabricated, print_of(0)[[2, 7, 8, 11, 12, 13, 16, 17]])
    assert result.left_out == {"dropped by an override": 2}


@pytest.mark.parametrize(("action", "undo"), [("turn,90", lambda a: np.rot90(a, -1)), ("mirror,", np.fliplr)])
def test_a_design_and_an_orientation_can_be_named(designs, print_of, action, undo):
    true, twins = print_of(2, "paper-source"), gust.CellSet(designs.nominal[[2, 2]], name=["a", "b"])
    overrides = written(f"{HEADER}photo-1,1,design,b\nphoto-1,1,{action}\n")
    result = gust.segment(undo(snapshot(true)), twins, overrides=overrides)
    assert set(result.cells.design) == {1} and only_reading(result).orientation.endswith("by an override")
    assert_faithful(result.cells.fabricated, inner(true))


def test_accents_match_however_they_are_stored():
    stored = [unicodedata.normalize("NFD", name) for name in ("été.jpg", "carré")]
    found = read_overrides(written(f"{HEADER}été.jpg,1,design,carré"), stored[:1], ["rond", stored[1]], 5)
    assert found[stored[0]].of(1).design == 1


def test_a_block_that_was_taken_for_another_can_be_counted(designs, print_of):
    photos = [snapshot(print_of(0)), snapshot(print_of(0), seed=1)]
    assert len(gust.segment(photos, designs, overrides=written(f"{HEADER}photo-2,,separate,")).cells.block) == 18


def test_corners_find_a_block_that_touches_something(designs, print_of):
    photo = snapshot(print_of(0), turn=0, skew=0)
    photo[380:420, :225] = photo[:125, 480:520] = photo[380:420, 775:] = 48
    with pytest.raises(gust.InputError, match="No cells were taken"):
        gust.segment(photo, designs)
    overrides = written(f"{HEADER}photo-1,,corners,222 118 778 121 219 682 781 679")
    assert_faithful(gust.segment(photo, designs, overrides=overrides).cells.fabricated, inner(print_of(0)))


def test_a_spreadsheets_table_reads_the_same():
    text = '\ufeffMy fixes\r\n\r\nAction;Photo;Value;Block;Note\r\n;;;;\r\nDrop; a.jpg ;"r2c2, r2c3";2,0;dusty\r\n'
    assert read_overrides(written(text), ["a.jpg"], ["x"], 5)["a.jpg"].of(2).drop == [(1, 1), (1, 2)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b.jpg,,skip,", "No photo is called 'b.jpg'"),
        ("a.jpg,0,skip,", "The block is '0'"),
        ("a.jpg,,rotate,90", "'rotate' is no action"),
        ("a.jpg,,turn,45", "The turn is '45'"),
        ("a.jpg,,drop,r6c1", "'r6c1' is no cell"),
        ("a.jpg,,drop,r2c2,r2c3", "too many fields"),
        ("a.jpg,,design,y", "'y' is not the name of one design"),
        ("a.jpg,,corners,0 0 50 50 100 100 150 150", "no corners of a block"),
    ],
)
def test_a_mistake_names_its_line(row, message):
    with pytest.raises(gust.InputError, match=f"fix.csv: Line 2.*{message}"):
        read_overrides(written(HEADER + row), ["a.jpg"], ["x"], 5)
