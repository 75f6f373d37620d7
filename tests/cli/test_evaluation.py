import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch

import gust_train as gust
from gust_train.baselines.random_field import FieldLaw, RandomFieldModel
from gust_train.models.card import TrainingData
from gust_train.platform import store

NAME = "=<b>bold</b>"


@pytest.fixture
def inputs(printed):
    """Cells of three designs, and two models of which "<wide>" was trained on the first design."""
    cells = replace(printed.select([0, 1, 2]), name=["seen", NAME, "last"])
    gust.write_cellset(cells, "cells.npz")
    data = TrainingData(hash="", cells=8, designs=cells.design_hashes()[:1])
    for folder, amplitude, card in (("narrow", 0.3, {}), ("<wide>", 1, {"data": data})):
        law = FieldLaw(offset=0, amplitude=amplitude, length_1=4, length_2=4)
        RandomFieldModel.of(law, torch.device("cpu"), resolution=32, **card).save(folder)
    return cells


def test_an_evaluation_is_written_mirrored_and_can_be_recorded_elsewhere(run, table, inputs, monkeypatch):
    options = ("-n", 6, "--youngs", 3, "--seed", 2, "--source", "narrow", "--out", "out")
    assert "<wide>: distance" in run("evaluate", "cells.npz", "narrow", "<wide>", *options)

    rows = table(Path("out/scores.csv"))
    assert ",".join(rows[0]) == "model,design,name,samples,cells,score,value,floor"
    assert [row["score"] for row in rows if (row["model"], row["name"]) == ("<wide>", "seen")] == ["copied"]
    (expected,) = gust.evaluate(inputs.select(1), gust.load_model("<wide>"), 6, youngs=3, seed=2).results
    written = [row for row in rows if (row["model"], row["name"]) == ("<wide>", f"'{NAME}")]
    assert {row["score"]: (float(row["value"]), float(row["floor"])) for row in written} == {
        score: pytest.approx((own.value, own.floor)) for score, own in expected.scores.items()
    }
    assert {row["designs"] for row in table(Path("out/tests.csv"))} == {"2"}

    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<wide>" not in page
    assert "<h2>=&lt;b&gt;bold&lt;/b&gt;</h2>" in page
    assert "P-values against narrow" in page
    assert page.count('<polyline class="curve source"') == 3 * 4
    assert page.count('<polyline class="curve model-1"') == 2 * 4
    assert page.count('<g class="box model-1"') == 20

    means = {(row["model"], row["score"]): float(row["mean"]) for row in table(Path("out/summary.csv"))}

    def check_store():
        client, experiment = store.connect()
        (recorded,) = client.search_runs([experiment])
        assert (recorded.info.run_name, recorded.info.status) == ("evaluate narrow, <wide>", "FINISHED")
        assert recorded.data.params["model_2_version"] == gust.load_model("<wide>").version()
        history = client.get_metric_history(recorded.info.run_id, "model_2/distance")
        assert [point.value for point in history] == [means["<wide>", "distance"]]
        assert {"report.html", "scores.csv"} <= {file.path for file in client.list_artifacts(recorded.info.run_id)}

    check_store()
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "another")
    for _ in range(2):
        assert "Recorded 1 run " in run("record", "out")
    check_store()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate cells.npz narrow narrow --out out", "narrow is given twice"),
        ("evaluate cells.npz narrow nowhere --out out", "nowhere is not a model"),
        ("evaluate cells.npz narrow --source nowhere --out out", "nowhere is not a model"),
        ("evaluate cells.npz narrow -n 9000 --out out", "gust: -n is 9000"),
        ("evaluate cells.npz narrow --out narrow", "holds a 'model' output"),
        ("study --size huge --out out", "smoke, laptop, paper"),
        ("study --size smoke --device tpu --out out", "no device"),
        ("study --size smoke --out narrow", "holds a 'model' output"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_nothing(run, inputs, command, message):
    before = set(Path().rglob("*"))
    assert message in run(*command.split(), status=2)
    assert set(Path().rglob("*")) == before


def test_the_smoke_study_compares_five_models_and_redoes_only_what_is_missing(run, table):
    def stages_run():
        lines = run("study", "--size", "smoke", "--out", "study").splitlines()[:-1]
        return [line.split(":")[0] for line in lines if "already done" not in line]

    assert len(stages_run()) == 8
    rows = table(Path("study/evaluation/scores.csv"))
    for score, designs in (("copied", "01"), ("distance", "23")):
        assert [(row["design"], row["model"]) for row in rows if row["score"] == score] == [
            (design, model) for design in designs for model in ("default", "paper", "direct", "grf", "morphology")
        ]
    paper = gust.load_model("study/paper").card
    assert (paper.training["recipe"], paper.parent) == ("paper", gust.load_model("study/paper-prior").version())
    assert stages_run() == []

    shutil.rmtree("study/morphology")
    shutil.rmtree("study/default-prior")
    gust.load_model("study/direct").save("study/default-prior")
    assert stages_run() == ["default", "morphology", "evaluation"]
    assert "--size smoke --seed 0" in run("study", "--size", "smoke", "--seed", 1, "--out", "study", status=2)
    assert "Recorded 5 runs" in run("record", "study")
