"""What the manual points at is there, and what it lists is complete."""

import ast
import inspect
import pkgutil
import re
import tomllib

import pytest

import gust_train
from gust_train.fitting.training_set import RESOLUTIONS
from gust_train.geometry import block, designs
from gust_train.imaging import recognition, settings, sources
from gust_train.mechanics import homogenization
from gust_train.printing import limits
from gust_train.robust import comparison, part, uncertainty

from .pages import COMMANDS, PAGES, ROOT, options_of, prose_of, spans_of, text_of

# The command whose options a page tabulates with their defaults.
TABULATED = {
    "designs.md": ("designs",),
    "parts.md": ("quantify",),
    "photos.md": ("segment",),
    "pipelines.md": ("pipeline", "submit"),
    "printing.md": ("plate",),
}


def links_of(page):
    return re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose_of(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"\]\([^)]*\)", "", prose_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def rows_of(text):
    return [re.split(r"(?<!\\)\|", row)[1:-1] for row in text.splitlines() if row.startswith("|")]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        file = PAGES[page].parent / (target or page)
        assert file.exists(), target
        assert not anchor or anchor in anchors_of(file.name), f"{target}#{anchor}"


@pytest.mark.parametrize("page", PAGES)
def test_the_files_and_names_of_the_code_exist(page):
    for span in spans_of(page):
        if re.fullmatch(r"(gust_train|benchmarks|tests|docs|k8s)/[\w./-]*", span) and not span.startswith("k8s/lab"):
            assert (ROOT / span).exists(), span
        elif name := re.match(r"gust(?:_train)?((?:\.\w+)+)(\(|$)", span):
            pkgutil.resolve_name(f"gust_train{name[1]}")


def test_the_readme_leads_to_every_page():
    assert {target.rpartition("/")[2] for target, _ in links_of("README.md")} >= PAGES.keys() - {"README.md"}


def test_every_command_and_function_is_listed():
    assert [words for words in COMMANDS if f"`gust {words[0]}" not in text_of("commands.md")] == []
    assert [name for name in gust_train.__all__ if not re.search(rf"[`.]{name}[`(]", text_of("python.md"))] == []


def test_the_signatures_are_the_functions_own():
    calls = [span for span in spans_of("python.md") if span.partition("(")[0] in gust_train.__all__ and "(" in span]
    assert len(calls) > 20
    for call in calls:
        shown = ast.parse(re.sub(r"(\w+)=(?=[,)])", r"\1=...", call.replace(", ...", ""))).body[0].value
        parameters = inspect.signature(getattr(gust_train, shown.func.id)).parameters
        assert [each.id for each in shown.args] == list(parameters)[: len(shown.args)], call
        for keyword in shown.keywords:
            default = eval(ast.unparse(keyword.value), {name: getattr(gust_train, name) for name in gust_train.__all__})
            assert parameters[keyword.arg].default == (inspect.Parameter.empty if default is ... else default), call


@pytest.mark.parametrize(("page", "words"), TABULATED.items())
def test_tabulated_defaults_are_the_commands_own(page, words):
    command = COMMANDS[words]
    defaults = {name: each.default for each in command.params for name in each.opts}
    (table,) = re.findall(r"^\| option \| default \|.*\n.*\n((?:\|.*\n)+)", text_of(page), re.MULTILINE)
    for options, shown, _ in rows_of(table):
        names = re.findall(r"`(--?[\w-]+)", options)
        assert names and set(names) <= options_of(command)
        for name, text in zip(names, shown.replace("`", "").strip().split(", "), strict=False):
            # The others are off, or depend on the input.
            if type(default := defaults.get(name)) in (int, float, str):
                assert type(default)(text) == default, name


def test_the_limits_are_those_in_the_code():
    figures = {}
    for command, _, limit in rows_of(text_of("limits.md").partition("## Sizes")[2])[2:]:
        figures.setdefault(command.strip("` "), set()).update(re.findall(r"\d[\d,]*\d|\d", limit))
    for command, values in {
        "designs": [designs.MAX_COUNT, designs.MAX_PIXELS],
        "plate": [block.MAX_GRID, *(value for name, value in vars(limits).items() if name.startswith("MAX_"))],
        "segment": [sources.MAX_PHOTOS, recognition.MAX_DESIGNS, settings.MAX_GRID],
        "finetune": RESOLUTIONS,
        "homogenize": [homogenization.MAX_SIDE, homogenization.MAX_PIXELS],
        "quantify": [uncertainty.MOST_SAMPLES, part.MAX_CELLS],
        "evaluate": [comparison.MAX_COMPARED_CELLS],
    }.items():
        assert {f"{value:,}" for value in values} <= figures[command], command


def test_the_packages_are_listed_in_the_order_that_is_enforced():
    layers = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"][0][
        "layers"
    ]
    enforced = [name for layer in reversed(layers) for name in re.findall(r"\w+", layer)]
    table = text_of("architecture.md").partition("| package |")[2].partition("\n\n")[0]
    listed = [name for row in rows_of(table) for name in re.findall(r"`(\w+)`", row[0])]
    assert listed == [name for name in enforced if (ROOT / "gust_train" / name).is_dir()]
