import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gust_train.geometry.files import read_designs, read_groups

SPELLINGS = [("0", "1"), ("0.0000000e+00", "1.0000000e+00"), ("0.2", "0.85"), ("FALSE", "TRUE")]
DECIMAL_COMMAS = [("0,0", "1,0"), ("0,000000000000000000e+00", "1,000000000000000000e+00")]
STYLES = [
    *((delimiter, words) for delimiter in [",", ", ", ";", "\t", " ", "   "] for words in SPELLINGS),
    *((delimiter, words) for delimiter in [";", "\t", " "] for words in DECIMAL_COMMAS),
    (",", ('"0,2"', '"0,85"')),
]


def rows(cell, delimiter=",", words=("0", "1")):
    return [delimiter.join(words[int(pixel)] for pixel in row) for row in cell]


def bits(cell):
    return "".join(map(str, cell.ravel()))


def save(folder, lines, encoding="utf-8", newline="\n"):
    path = folder / "cells.csv"
    path.write_text("\n".join(lines), encoding=encoding, newline=newline)
    return path


@pytest.mark.parametrize(("delimiter", "words"), [*STYLES, ("", ("0", "1"))])
def test_grids_in_every_spelling(tmp_path, cell, delimiter, words):
    assert np.array_equal(read_designs(save(tmp_path, rows(cell, delimiter, words))).nominal, [cell])


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, min_side=3, max_side=9)),
    st.sampled_from(STYLES),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([[], ["Cellule n° 1", ""], ["sep=;"], ["# 0 1 2 3"]]),
)
def test_any_grid_survives_its_file(tmp_path_factory, cell, style, encoding, newline, title):
    path = save(tmp_path_factory.getbasetemp(), title + rows(cell, *style), encoding, newline)
    assert np.array_equal(read_designs(path).nominal, [cell])


@pytest.mark.parametrize(
    "framed",
    [
        lambda lines: ["", *lines[:6], "", ",,,", *lines[6:], "Exported today"],
        lambda lines: [f",{line}," for line in lines],
        lambda lines: ["12 12", *lines],
        lambda lines: ["," + ",".join(map(str, range(12))), *(f"{i},{line}" for i, line in enumerate(lines))],
        lambda lines: [",".join(f"V{index}" for index in range(12)), *lines],
    ],
)
def test_margins_and_headings_are_not_pixels(tmp_path, cell, framed):
    assert np.array_equal(read_designs(save(tmp_path, framed(rows(cell)))).nominal, [cell])


def test_square_grids_set_apart_are_a_stack(tmp_path, stack):
    lines = [line for index, cell in enumerate(stack) for line in (f"Design {index}", *rows(cell))]
    assert np.array_equal(read_designs(save(tmp_path, lines)).nominal, stack)


def test_a_large_grid_of_bare_digits_is_one_cell(tmp_path, cell):
    large = np.tile(cell, (27, 27))
    assert np.array_equal(read_designs(save(tmp_path, rows(large, ""))).nominal, [large])


@pytest.mark.parametrize(
    ("damaged", "cause"),
    [
        (lambda lines: [*lines[:-1], lines[-1][:9]], "line 12 has 5 numbers"),
        (lambda lines: ["x" + lines[0][1:], *lines[1:]], "Line 1 has 'x'"),
        (lambda lines: ['"' + lines[0], *lines[1:]], "Line 1 has '0,0,0"),
        (lambda lines: [line.replace(",", "") for line in [*lines[:-1], lines[-1] + "x"]], "Line 12 has '0000"),
        (lambda lines: ["#DIV/0!" + lines[0][1:], *lines[1:]], "Line 1 has '#DIV/0!'"),
        (lambda lines: [*lines[:-1], "NaN" + lines[-1][1:]], "Line 12 has 'NaN'"),
        (lambda lines: [*lines[:3], "lost", *lines[4:]], "Line 4 has text"),
        (lambda lines: [line[:2] + line[3:] for line in lines], "empty field"),
        (lambda lines: [line[:-1] for line in lines], "column at its side is empty"),
        (lambda lines: [f"r,{line},{line}" for line in lines], "No line is a whole row"),
        (lambda lines: [line.replace("1", "2") for line in lines], "value 2"),
        (lambda lines: ["01" * 32] * 60, "one grid, or a cell on each line"),
        (lambda lines: [",".join(lines)], "flattened"),
        (lambda lines: ["", " "], "empty"),
    ],
)
def test_a_damaged_grid_is_refused_even_in_a_folder(tmp_path, cell, refused, damaged, cause):
    np.save(tmp_path / "good.npy", cell)
    save(tmp_path, damaged(rows(cell)))
    refused(tmp_path, f"cells.csv: .*{cause}")


def test_utf_16_is_named(tmp_path, cell, refused):
    refused(save(tmp_path, rows(cell), "utf-16"), "Save it as UTF-8")


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_of_bit_strings(tmp_path, stack, delimiter):
    records = [f'é{index},"two\nlines",{bits(cell)}' for index, cell in enumerate(stack)]
    lines = [line.replace(",", delimiter) for line in ["My designs", "", "Name,note,shape", *records]]
    designs = read_designs(save(tmp_path, lines, "utf-8-sig"))
    assert np.array_equal(designs.nominal, stack) and designs.name[4] == "é4"


def test_bare_bit_strings(tmp_path, stack):
    large = np.tile(stack, (1, 2, 2))
    assert np.array_equal(read_designs(save(tmp_path, map(bits, large))).nominal, large)


@pytest.mark.parametrize("line", ["# bit_order: columns", "Bit order = Columns,,", '"bit_order: columns"'])
@pytest.mark.parametrize("header", [[], ["name,bits"]])
def test_a_line_above_the_table_gives_the_order_of_its_bits(tmp_path, stack, caplog, line, header):
    records = [f"a,{bits(cell.T)}" for cell in stack]
    assert np.array_equal(read_designs(save(tmp_path, [line, *header, *records])).nominal, stack)
    assert not caplog.text
    assert np.array_equal(read_designs(save(tmp_path, [*header, *records])).nominal, stack.transpose(0, 2, 1))
    assert "# bit_order: columns" in caplog.text


def test_a_column_gives_each_record_its_order(tmp_path, cell, refused):
    strip = cell[:4]
    lines = ["x_pixels,y_pixels,bits,Bit order", f"12,4,{bits(strip.T)},columns", f"12,4,{bits(strip)},rows"]
    assert np.array_equal(read_designs(save(tmp_path, lines)).nominal, [strip, strip])
    refused(save(tmp_path, [*lines, f"12,4,{bits(strip)},F"]), "line 4 is 'F'")


def test_a_huge_grid_is_refused_before_its_end(tmp_path, refused):
    refused(save(tmp_path, ["01" * 4000] * 2100 + ["never read"] * 2**19), "Its grid is over the limit")


def test_a_table_may_state_each_size(tmp_path, cell):
    lines = ["x_pixels,y_pixels,bits", f"12,3,{bits(cell[:3])}", f"12,12,{bits(cell)}"]
    strip, square = read_groups(save(tmp_path, lines))
    assert np.array_equal(strip.nominal, [cell[:3]]) and np.array_equal(square.nominal, [cell])


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        (["a,{0},1", "b,{0:.121},1"], "Line 3 has 121 bits"),
        (["a,{0},1", "b,{0}"], "cut short: line 3"),
        (["a,{0},1", "b,{0:.143}2,1"], "Line 3 has no whole string"),
        (["a,{0:.143}x,1", "b,{0},1"], "Line 2 has no whole string"),
        (["a,1.1E+143,1", "b,{0},1"], "Line 2 has no whole string"),
        (["a,,1", "b,{0},1"], "Line 2 has no whole string"),
        (["a,{0}0,1"], "145 bits on line 2"),
        (["a,{0},{0}"], "2 bit strings"),
        (["é,{0},1"], "not UTF-8"),
    ],
)
def test_a_damaged_table_is_refused(tmp_path, cell, refused, records, cause):
    lines = ["name,bits,C11", *(record.format(bits(cell)) for record in records)]
    refused(save(tmp_path, lines, "cp1252"), cause)
