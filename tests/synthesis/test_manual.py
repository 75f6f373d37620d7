import re
from pathlib import Path

from gust_train.geometry.cellset import CellSet
from gust_train.synthesis.operators import OPERATORS
from gust_train.synthesis.process import NAMED_PROCESSES
from gust_train.synthesis.simulation import synthesize

from .shapes import CROSS

PAGE = (Path(__file__).parents[2] / "docs" / "processes.md").read_text(encoding="utf-8")


def table_under(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `([\w-]+)` \|.*?([^|]*) \|$", section, re.MULTILINE))


def described(name, parameter):
    default = "" if parameter.default is None else f" = {parameter.default:g}"
    return f"`{name}`{default} ({parameter.low:g} to {parameter.high:g}{' px' * parameter.is_length})"


def test_the_example_runs(tmp_path):
    (tmp_path / "example.yaml").write_text(PAGE.split("```yaml\n")[1].split("```")[0], encoding="utf-8")
    cells = synthesize(CellSet(CROSS), tmp_path / "example.yaml", 9).fabricated
    assert 0 < (cells != CROSS).mean() < 0.1


def test_every_shipped_process_is_listed():
    assert set(table_under("Shipped processes")) == set(NAMED_PROCESSES)


def test_the_table_of_operators_is_up_to_date():
    assert {name: text.strip() for name, text in table_under("Operators").items()} == {
        name: ", ".join(described(*item) for item in operator.parameters.items())
        for name, operator in OPERATORS.items()
    }
