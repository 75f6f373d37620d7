from pathlib import Path

import numpy as np
import pytest

import gust_train as gust

QUICK = ("--effort", "0.01", "-n", "20")


@pytest.fixture
def start(printed):
    gust.write_cellset(gust.CellSet(printed.nominal[0], name=["=A1<b>"]), "start.npz")
    return "start.npz"


def test_compensated_designs_go_straight_into_plate(run, small_model_folder, start):
    assert "=A1<b>: " in run("compensate", small_model_folder, start, "-n", "20", "--out", "redrawn.npz")
    redrawn = gust.read_designs("redrawn.npz")
    assert (redrawn.name.tolist(), redrawn.cell_mm, redrawn.outline.shape) == (["=A1<b>"], 4, (1, 32, 32))
    assert "=A1&lt;b&gt;" in Path("redrawn.report.html").read_text(encoding="utf-8")
    run("plate", "redrawn.npz", "--out", "blocks")
    assert np.array_equal(gust.read_designs("blocks/designs.npz").outline, redrawn.outline)


def test_optimize_writes_its_designs_and_what_quantify_would(run, table, small_model_folder, start):
    run("optimize", small_model_folder, start, "--maximize", "c33", "--max-volume", "0.7", *QUICK, "--out", "best")
    run("quantify", small_model_folder, "best/designs.npz", "-n", "20", "--out", "again")
    for name in ("summary.csv", "samples.csv"):
        assert Path("best", name).read_bytes() == Path("again", name).read_bytes()
    (row,), summary = table(Path("best/optimization.csv")), table(Path("best/summary.csv"))
    assert float(row["optimized"]) == pytest.approx(
        next(float(each["q05"]) for each in summary if each["property"] == "C33")
    )
    assert (row["goal"], row["met"]) == ("5% quantile of C33", "1")


def test_an_unmet_goal_is_said_and_its_best_design_written(run, small_model_folder, start):
    arguments = ("optimize", small_model_folder, start, "--spec", "C11>=5", "--max-volume", "0.7", *QUICK)
    assert "cannot be met" in run(*arguments, "--out", "best", status=1)
    assert "cannot be met" in Path("best/report.html").read_text(encoding="utf-8")
    assert len(gust.read_designs("best/designs.npz").nominal) == 1


def test_mistakes_are_refused_before_any_work(run, small_model_folder, start):
    assert "would replace the input" in run("compensate", small_model_folder, start, "--out", start, status=2)
    assert "4 mm" in run("compensate", small_model_folder, start, "--cell-mm", "9", "--out", "x.npz", status=2)
    goal = ("--maximize", "C11", "--max-volume", "0.5", "--out", "best")
    assert "--effort" in run("optimize", small_model_folder, start, *goal, "--effort", "0", status=2)
    assert [path.name for path in Path().iterdir()] == [start]
