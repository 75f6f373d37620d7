from pathlib import Path

import numpy as np
import pytest

import gust_train as gust

COLUMNS = "design,name,cell,volume_fraction,C11,C12,C22,C33,C13,C23,E1,E2,nu12,G12"


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def test_from_designs_to_a_report(run, table):
    run("designs", "-n", 3, "--resolution", 32, "--cell-mm", 2, "--out", "designs.npz")
    run("synthesize", "designs.npz", "--process", "etch", "--copies", 4, "--out", "cells.npz")
    names = ("--printer", "../Form 3/L", "--resin", "Grey")
    assert "Print 2 more blocks" in run("finetune", "cells.npz", *names, "--steps", 3, "--resolution", 32)
    model = "..%2FForm 3%2FL/Grey/default@1"

    run("sample", model, "designs.npz", "-n", 20, "--seed", 7, "--out", "sampled.npz")
    run("homogenize", "sampled.npz", "--youngs", 3, "--out", "properties.csv")
    options = ("-n", 20, "--seed", 7, "--youngs", 3, "--edges", "periodic", "--spec", "C11>0", "--out", "report")
    for _ in range(2):
        assert "meet the spec" in run("quantify", model, "designs.npz", *options)
    samples, summary = table(Path("report/samples.csv")), table(Path("report/summary.csv"))
    properties = table(Path("properties.csv"))
    assert ",".join(samples[0]) == ",".join(properties[0]) == COLUMNS
    assert [list(row.values())[:3] for row in samples] == [list(row.values())[:3] for row in properties]
    np.testing.assert_allclose(column(samples, "C11"), column(properties, "C11"), atol=0.03)
    assert ",".join(summary[0]) == "design,name,property,nominal,mean,std,q05,q50,q95"
    row = next(row for row in summary if (row["design"], row["property"]) == ("1", "C22"))
    raw = column(samples[20:40], "C22")
    assert (float(row["mean"]), float(row["std"])) == pytest.approx((raw.mean(), raw.std(ddof=1)))
    assert float(row["nominal"]) == pytest.approx(gust.homogenize(gust.read_designs("designs.npz"), youngs=3)["C22"][1])
    assert float(row["q05"]) < np.quantile(raw, 0.05) < np.quantile(raw, 0.95) < float(row["q95"])


def test_homogenize_numbers_cells_within_their_design_and_keeps_names_inert(run, table):
    solid = np.ones((2, 4, 6))
    np.savez(
        "set.npz", nominal=solid, fabricated=[solid[0], 0 * solid[0], solid[0]], design=[1, 0, 1], name=["=1", "b"]
    )
    run("homogenize", "set.npz", "--plane", "strain", "--poisson", 0.25, "--out", "p.csv")
    rows = table(Path("p.csv"))
    assert [list(row.values())[:3] for row in rows] == [["1", "b", "0"], ["0", "'=1", "0"], ["1", "b", "1"]]
    np.testing.assert_allclose(column(rows, "C11"), [1.2, 0, 1.2])


def test_a_folder_of_mixed_sizes_keeps_its_order(run, table, small_model_folder):
    Path("designs").mkdir()
    for name, side in (("a2", 40), ("a10", 32), ("b", 40)):
        np.save(f"designs/{name}.npy", gust.designs(1, resolution=side).nominal[0])
    run("homogenize", "designs", "--out", "p.csv")
    run("quantify", small_model_folder, "designs", "-n", 1, "--out", "report")
    run("sample", small_model_folder, "designs", "-n", 1, "--out", "cells.npz")
    for path in ("p.csv", "report/shares.csv"):
        assert [(row["design"], row["name"]) for row in table(Path(path))] == [("0", "a2"), ("1", "a10"), ("2", "b")]
    assert gust.read_cells("cells.npz").name.tolist() == ["a2", "a10", "b"]


def test_tiles_are_sampled_at_their_own_size(run, small_model_folder):
    gust.write_cellset(gust.CellSet(np.tri(45, 70), periodic=False), "layout.npz")
    run("sample", small_model_folder, "layout.npz", "-n", 2, "--out", "cells.npz")
    assert gust.read_cells("cells.npz").fabricated.shape == (2, 45, 70)
    assert "no stiffness" in run("quantify", small_model_folder, "layout.npz", "--out", "report", status=2)


@pytest.mark.parametrize(
    ("file", "designs"),
    [("ideal-2d/freeform-sample.csv", 20), ("metaset-2d/P20_001.txt", 1), ("metaset-2d/cells.npz", 245)],
)
def test_public_designs_are_quantified_as_they_are(run, table, shared_data, small_model_folder, file, designs):
    run("quantify", small_model_folder, shared_data / file, "-n", 2, "--out", "report")
    summary = table(Path("report/summary.csv"))
    assert len(summary) == 11 * designs
    assert (column(summary, "q05") <= column(summary, "q95")).all()


@pytest.mark.parametrize("kind", ["grf", "morphology", "direct"])
def test_a_baseline_is_a_model_like_any_other(run, table, printed, kind):
    gust.write_cellset(printed, "cells.npz")
    steps = ("--steps", 2) if kind == "direct" else ()
    folds = ("--folds", 2 if kind == "morphology" else 0)
    run("baseline", kind, "cells.npz", *steps, *folds, "--resolution", 32, "--out", "model")
    card = gust.load_model("model").card
    assert (card.parent, card.verification is not None) == (None, kind == "morphology")
    run("quantify", "model", "cells.npz", "-n", 4, "--out", "report")
    assert len(table(Path("report/samples.csv"))) == 24


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("homogenize missing.npz --out out", "missing.npz"),
        ("homogenize designs.npz --out designs.npz", "would replace the input"),
        ("homogenize designs.npz --poisson 0.9 --out out", "Poisson"),
        ("synthesize designs.npz --process lasers --copies 2 --out out", "paper-source"),
        ("finetune designs.npz --printer P --resin R --out out", "designs.npz: The set holds designs but no cells"),
        ("pretrain --recipe best --out out", "no recipe"),
        ("pretrain --steps 5 --minutes 1 --out out", "one of them"),
        ("baseline magic designs.npz --out out", "grf"),
        ("sample nowhere designs.npz -n 1 --out out", "nowhere is not a model"),
        ("sample prior designs.npz -n 1 --device tpu --out out", "no device"),
        ("quantify prior designs.npz --spec C11 --out out", "in quotes"),
        ("quantify prior designs.npz --out .", "holds other files"),
        ("record .", "no training runs"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(run, command, message):
    gust.write_cellset(gust.designs(1), "designs.npz")
    assert message in run(*command.split(), status=2)
    assert [path.name for path in Path().iterdir()] == ["designs.npz"]
