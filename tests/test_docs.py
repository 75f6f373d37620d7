import re
from pathlib import Path

import pytest

import gust_train
from gust_train.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert 0 < names["low"] < names["median"] < names["high"] < 2800
    assert Path("report.html").exists()


def test_every_command_and_function_is_in_the_manual():
    commands, python = ((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("commands.md", "python.md"))
    assert [each for each in app.registered_commands if f"`gust {each.callback.__name__}" not in commands] == []
    assert [name for name in gust_train.__all__ if getattr(gust_train, name).__name__ not in python] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
