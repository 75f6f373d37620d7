import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PLATFORM = ("mlflow", "ray", "dvc", "kfp", "boto3")


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def tables(name):
    """Each is a list of rows by column. A row of another length than its header fails."""
    found = []
    for block in re.findall(r"(?:^\|.*\n)+", Path("smoke", f"{name}.md").read_text(encoding="utf-8"), re.MULTILINE):
        header, rule, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in block.splitlines())
        assert rule == ["---"] * len(header)
        found.append([dict(zip(header, row, strict=True)) for row in rows])
    return found


def number(text):
    return float(re.search(r"\d[\d.e+-]*", text.replace(",", ""))[0])


def smoke(*parts):
    from benchmarks.__main__ import main

    return main([*parts, "--size", "smoke", "--out", "."])


def test_the_parts_print_their_tables_with_scores_and_reuse_a_kept_model(small_model):
    small_model.save("smoke/inputs/model")
    assert smoke("homogenization", "synthesis") == 0
    assert smoke("sampling", "quantify") == 0

    (solvers,) = tables("homogenization")
    assert [row["solver"] for row in (solvers[0], *solvers[-2:])] == ["textbook", "GUST, one core", "GUST, two cores"]
    assert all(0 < number(row["difference"]) < 1e-6 for row in solvers[1:])

    (plain, ours), (step,) = tables("synthesis")
    assert number(ours["score"]) == pytest.approx(number(plain["score"]), rel=0.1)
    assert 0 < number(step["share"]) < 100

    ((fast, slow, untrimmed, slow_untrimmed, paper),) = tables("sampling")
    assert [row["evaluations"] for row in (fast, slow, paper)] == [str(small_model.evaluations), "12", "1,000"]
    assert len({row["distance"] for row in (fast, slow, untrimmed, slow_untrimmed)}) > 2
    assert number(fast["distance"]) == pytest.approx(number(slow["distance"]), rel=0.3)

    ((command, textbook),) = tables("quantify")
    assert number(command["score"]) > 0
    # So the textbook solved the very cells that the command drew.
    assert number(textbook["score"]) < 1e-6

    (targets,) = tables("targets")
    assert [row["job"].partition(",")[0] for row in targets] == [
        *["homogenization"] * 3,
        *["synthesis"] * 2,
        *("sampling", "`quantify -n 3000`"),
    ]
    assert {row["met"] for row in targets} == {"not judged"}


def test_the_gpu_part_runs_on_a_cpu_without_the_platform():
    for name in PLATFORM:
        Path(f"{name}.py").write_text(f"raise ImportError('{name} is not installed')")
    command = [sys.executable, "-m", "benchmarks", "gpu", "--device", "cpu", "--size", "smoke", "--out", "."]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": os.pathsep.join([str(Path.cwd()), str(ROOT)])})
    ((tuned, evaluated, _, from_new_prior, compiled, eager),) = tables("gpu")
    assert number(evaluated["score"]) == pytest.approx(number(tuned["score"]), abs=0.02)
    assert from_new_prior["score"] != tuned["score"]
    assert number(compiled["score"]) == pytest.approx(number(eager["score"]), rel=0.01)
    assert [row["met"] for row in tables("targets")[0]] == ["not judged"] * 3


def test_a_target_is_judged_only_where_it_applies_and_a_new_verdict_replaces_the_old(capsys):
    from benchmarks.__main__ import parse
    from benchmarks.bench import Bench
    from gust_train.cores import available_cores

    bench = Bench(Path(), parse([]))
    bench.target("a", "fast", "1 s", True)
    bench.target("b", "fast", "2 s", True, cores=available_cores())
    bench.target("c", "fast", "3 s", True, cores=available_cores() + 1)
    bench.target("a", "fast", "4 s", False)
    bench.print_targets()
    *rows, _, missing = capsys.readouterr().out.splitlines()
    assert missing.endswith("`memory`, `paper`, `gpu`.")
    assert rows[-3:] == [
        "| a | fast | 4 s | **no** |",
        "| b | fast | 2 s | yes |",
        "| c | fast | 3 s | not judged |",
    ]


def test_a_part_that_fails_keeps_its_rows_and_the_others_run(monkeypatch):
    def fail(_):
        print("| a row |")
        raise RuntimeError

    monkeypatch.setattr("benchmarks.speed.homogenization.run", fail)
    monkeypatch.setattr("benchmarks.speed.synthesis.run", lambda _: print("| another |"))
    assert smoke("homogenization", "synthesis") == 1
    assert Path("smoke/homogenization.md").read_text(encoding="utf-8").endswith("| a row |\n")
    assert Path("smoke/synthesis.md").read_text(encoding="utf-8").endswith("| another |\n")


def test_peak_memory_is_the_programs_own():
    from benchmarks.timing import launch

    small, large = (launch([sys.executable, "-c", f"print(len(b'x' * {size}))"]) for size in (1, 10**8))
    assert (small.printed, large.printed) == ("1", "100000000")
    assert small.gigabytes < 0.05
    assert large.gigabytes - small.gigabytes == pytest.approx(0.1, abs=0.01)


def test_every_part_and_study_imports():
    from benchmarks.parts import PARTS

    for part in PARTS.values():
        assert callable(importlib.import_module(part.module).run)
    for study in (ROOT / "benchmarks" / "studies").glob("[a-z]*.py"):
        assert callable(importlib.import_module(f"benchmarks.studies.{study.stem}").main)
