import re
from pathlib import Path

import pytest

from gust_train.errors import InputError
from gust_train.synthesis.process import Process, Step, load_process

PLAIN = """\
resolution: 64
steps:
  - op: grow
    amount: {mean: 0.01, std: 0.5}
  - op: pores
    count: 10
"""
EXPECTED = Process(
    (Step("grow", {"amount": {"mean": 0.01, "std": 0.5}}), Step("pores", {"count": 10, "radius": 1.5})), 64
)
AS_TYPED = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "utf-16": PLAIN.encode("utf-16"),
    "markers and comments": f"---\n# 50 µm layers\n{PLAIN}...\n",
    "exponent": PLAIN.replace("0.01", "1e-2"),
    "bare point and sign": PLAIN.replace("0.5", "+.5"),
    "quoted": PLAIN.replace("0.5", "'0.5'"),
    "leading zero": PLAIN.replace("10", "010"),
    "whole with a point": PLAIN.replace("10", "10.0"),
    "not quite a date": "description: 2026-31-01\n" + PLAIN,
    "merged": PLAIN.replace("- op: pores", "- <<: {op: pores, count: 3}"),
}


def loaded(tmp_path, text):
    path = tmp_path / "mine.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_process(path)


@pytest.mark.parametrize("form", AS_TYPED)
def test_yaml_as_people_type_it(tmp_path, form):
    assert loaded(tmp_path, AS_TYPED[form]) == EXPECTED


def step(text):
    return f"steps:\n  - {{op: smooth}}\n  - {text}\n"


MISTAKES = [
    ("", "", "The keys are: description, resolution, steps"),
    ("- op: smooth", "", "The keys are: description, resolution, steps"),
    ("step: []", "unknown key 'step'", "Use one of: description, resolution, steps"),
    ("steps: []", "steps", "such as '- op: blur'"),
    ("steps:\n  op: smooth", "steps", "such as '- op: blur'"),
    (PLAIN.replace("64", "64x64"), "resolution: is '64x64'", "from 8 to 4096"),
    (step("blur"), "steps 2", "needs 'op'"),
    (step("{op: blurr}"), "steps 2: 'op' is 'blurr'", "one of: free_form, wobble"),
    (step("{op: [blur]}"), "steps 2: 'op' is a list", "one of: free_form, wobble"),
    (step("{op: blur}"), "steps 2 (blur), sigma: is missing", "from 0 to 6"),
    (step("{op: blur, sigm: 1}"), "steps 2 (blur): unknown key 'sigm'", "sigma"),
    *(
        (step(f"{{op: blur, sigma: {value}}}"), f"steps 2 (blur), sigma: is '{value}'", "from 0 to 6")
        for value in ("7", "-1", "nan", ".inf", "yes", "2 px")
    ),
    (step("{op: blur, sigma: [1, 2]}"), "sigma: is a list", "from 0 to 6"),
    (step("op: blur\n    sigma: 1,5"), "sigma: is '1,5'", "a point"),
    (step("{op: blur, sigma: 1,5}"), "steps 2 (blur): '5'", "with a point"),
    (step("{op: blur, sigma: {mean: 1,5, std: 1}}"), "sigma: '5'", "with a point"),
    (step("{op: ripple, amplitude: 1, period: 4, angle: 1:30}"), "angle: is '1:30'", "from -180 to 180"),
    (step("{op: blur, sigma: {mean: 1}}"), "steps 2 (blur), sigma", "{mean, std}"),
    (step("{op: blur, sigma: {mean: 1, sd: 1}}"), "sigma: unknown key 'sd'", "std"),
    (step("{op: blur, sigma: {mean: 1, std: -1}}"), "sigma, std: is '-1'", "from 0 to 6"),
    (step("{op: blur, sigma: {low: 2, high: 1}}"), "steps 2 (blur), sigma", "Swap them"),
    (step("{op: pores, count: 0.3}"), "count: is '0.3'", "whole number from 0 to 64"),
    (step("{op: pores, chance: 30%}"), "steps 2, chance: is '30%'", "from 0 to 1"),
    (step("{op: pores, shared: {low: 0, high: 1}}"), "steps 2, shared: is a mapping", "from 0 to 1"),
    (step("{pick: 1.5, from: [{op: pores}]}"), "steps 2, pick: is '1.5'", "whole number from 1 to 16"),
    (step("{from: [{op: pores}, {op: grow}]}"), "steps 2, from 2 (grow), amount: is missing", "from -8 to 8"),
    (step("{pick: 16, from: [{pick: 16, from: [{op: pores}]}]}"), "steps 2, from 1, from", "Use fewer"),
    ("steps: &all [{from: *all}]", "line 1: *all lies within its own anchor", "Move it"),
    (
        "k0: &k0 {a: 1}\n" + "".join(f"k{n + 1}: &k{n + 1} {{<<: [*k{n}, *k{n}]}}\n" for n in range(40)),
        "over 50,000 values",
        "Use fewer",
    ),
    (step("op: pores\n    op: holes"), "line 4: 'op' is given twice", "with a dash"),
    ("steps:\n\t- op: smooth", "line 2", "Indent with spaces"),
    ("description: Resin: grey\n" + PLAIN, "line 1", "quote text"),
    (step("{op: pores"), "line 4", "close each bracket"),
    (step("{op: !!python/name:math.pi ''}"), "line 3", "not valid YAML"),
    (step("{op: pores, count: !!int many}"), "", "Remove the tag"),
    (f"# 50 µm\n{PLAIN}".encode("cp1252"), "", "Save it as UTF-8"),
    ("[" * 600, "nested too deeply", "YAML file of steps"),
    ("#" * (2**20 + 1), "over 1 MB", "YAML file of steps"),
]


@pytest.mark.parametrize(("text", "place", "fix"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_names_the_file_the_place_and_the_fix(tmp_path, text, place, fix):
    with pytest.raises(InputError, match=".*".join(map(re.escape, ("mine.yaml", place, fix)))):
        loaded(tmp_path, text)


@pytest.mark.parametrize("name", ["resn", "."])
def test_an_unknown_name_lists_the_shipped_processes(name):
    with pytest.raises(InputError, match=r"no such process or file.*paper-source.*resin"):
        load_process(name)


def test_an_unreadable_file(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "read_bytes", refuse)
    with pytest.raises(InputError, match=r"mine.yaml: cannot be read.*permissions"):
        loaded(tmp_path, PLAIN)
