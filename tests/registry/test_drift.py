from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gust_train as gust


def drift(model, cells, **options):
    # Five cells a design spare the scores that need t-SNE.
    kept = np.arange(len(cells.design)) % 16 < 5
    few = replace(cells, fabricated=cells.fabricated[kept], design=cells.design[kept])
    return gust.evaluate(few, {"model": model}, 64, **options).drift.get("model")


@pytest.mark.parametrize("designs", [range(6), range(6, 12), range(3, 9)], ids=["reprinted", "new", "both"])
def test_a_changed_printer_has_drifted_and_a_steady_one_has_not(fitted, prints, designs):
    # These cells have few shapes, so the steady printer differs by a pixel from what the model was trained on.
    steady = prints(designs, seed=7)
    steady.fabricated[:, 0, 0] ^= 1
    found = drift(fitted(), steady, youngs=2000)
    assert (found.drifted, found.designs) == (False, 6)
    found = drift(fitted(), prints(designs, "worn"), youngs=2000)
    assert found.drifted
    assert found.shift.value > 0.5


def test_there_is_no_verdict_without_evidence(fitted, prints):
    assert drift(fitted(), prints()) is None
    assert drift(fitted(folds=0), prints(law="worn")) is None
    assert drift(fitted(), prints(range(2), "worn")).drifted is None


def test_evaluate_says_that_the_printer_has_left_its_champion(local_store, registered, prints, run, table):
    run("promote", registered(printer="<b>"))
    gust.write_cellset(prints(law="worn"), "new.npz")
    said = run("evaluate", "new.npz", "<b>/R/default", "--out", "evaluation", "-n", 8)
    assert "The printer has drifted from <b>/R/default@1." in said
    assert "has drifted from &lt;b&gt;/R/default@1." in Path("evaluation/report.html").read_text()
    assert [(row["model"], row["drifted"]) for row in table(Path("evaluation/drift.csv"))] == [("<b>/R/default@1", "1")]
