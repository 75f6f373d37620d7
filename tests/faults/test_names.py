"""Names that a spreadsheet, a file system or MLflow could take for something else."""

import csv
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import gust_train as gust
from gust_train.platform import store

from ..conftest import missing

FORMULAS = ["=7*11*13", "+7*11*13", "a;=7*11*13;", "a\t=7*11*13\t", "a\n=7*11*13;", 'a;"=7*11*13";']
PATHS = ["../../up", "/root", "..", "CON", "a\\..\\b", "a\0b", "x" * 300]


def computed(table, separator):
    """What a spreadsheet shows for the file, where lists are separated by this."""
    if not shutil.which("ssconvert"):
        missing("Gnumeric is not installed")
    with table.open(encoding="utf-8", newline="") as stream, Path("split.csv").open("w", newline="") as split:
        csv.writer(split, quoting=csv.QUOTE_ALL).writerows(
            [cell, ""] for row in csv.reader(stream, delimiter=separator) for cell in row
        )
    subprocess.run(["ssconvert", "--recalc", "split.csv", "shown.csv"], check=True, capture_output=True)
    return Path("shown.csv").read_text(encoding="utf-8").replace('"', "").replace(",", "\n").splitlines()


@pytest.mark.parametrize("separator", ",;\t")
def test_a_spreadsheet_runs_no_name(run, printed, separator):
    gust.write_cellset(replace(printed.designs_only(), name=FORMULAS), "designs.npz")
    run("homogenize", "designs.npz", "--out", "table.csv")
    assert "1001" not in computed(Path("table.csv"), separator)
    Path("table.csv").write_text(f"a{separator}{FORMULAS[0]}\n")
    assert "1001" in computed(Path("table.csv"), separator)


def test_a_designs_name_leads_nowhere_but_into_the_output(run, printed, small_model_folder):
    gust.write_cellset(gust.CellSet(printed.nominal[[0] * len(PATHS)], name=PATHS, cell_mm=4), "designs.npz")
    run("plate", "designs.npz", "--grid", 3, "--out", "a/b/blocks")
    run("sample", small_model_folder, "designs.npz", "-n", 1, "--maps", "a/b/maps", "--out", "a/b/cells.npz")
    folders = {str(file.parent) for file in Path().rglob("*") if file.is_file()}
    assert folders == {".", "a/b", "a/b/blocks", "a/b/maps"}
    assert len(list(Path("a/b/blocks").glob("*.stl"))) == len(list(Path("a/b/maps").glob("*.likeliest.png"))) == 7


def test_a_name_selects_no_other_process(local_store, registered):
    printers = ["_", "P", "p", "x' OR name LIKE '%"]
    for printer in printers:
        registered(printer=printer, folds=0)
    assert sorted((each.process.printer, each.number) for each in gust.registered_models()) == [
        (printer, 1) for printer in sorted(printers)
    ]


def test_a_files_name_that_is_not_text_is_recorded(local_store, fitted, prints, run):
    folder = os.fsdecode(b"caf\xe9")
    fitted().save(folder)
    gust.write_cellset(prints([6]), "cells.npz")
    run("evaluate", "cells.npz", folder, "-n", 4, "--source", folder, "--out", "scores")
    client, experiment = store.connect()
    assert [each.data.params["model_1"] for each in client.search_runs([experiment])] == ["caf\\udce9"]
