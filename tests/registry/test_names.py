import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gust_train.models.card import ProcessName
from gust_train.platform import code
from gust_train.platform.addresses import is_address
from gust_train.platform.code import code_version
from gust_train.platform.names import address, model_name, parse_address

AWKWARD = st.lists(st.sampled_from([*"/@%+:. -'\n\\aé光", "2F", "%2F", "s3:", "@1"]), min_size=1, max_size=4).map(
    "".join
)
NAMES = (AWKWARD | st.text(min_size=1)).map(lambda name: unicodedata.normalize("NFC", name))
PROCESSES = st.builds(ProcessName, printer=NAMES, resin=NAMES, setting=NAMES)


@settings(max_examples=100)
@given(PROCESSES)
def test_any_names_have_an_address_that_reads_back(process):
    typed = address(process)
    assert parse_address(typed) == (process, None)
    assert parse_address(f"{Path(typed)}@12") == (process, "12")
    assert not typed.startswith("-")
    assert not is_address(Path(typed))
    assert re.fullmatch(r"[\w .+-]{1,140}", model_name(process), re.ASCII)


def test_names_that_look_alike_once_simplified_stay_apart():
    printers = ["a b", "a/b", "a:b", "a+b", "a  b", "a b ", "A b", "á b", "光", "暗", "x" * 300, "x" * 301]
    assert len({model_name(ProcessName(printer=name, resin="R")) for name in printers}) == len(printers)
    assert model_name(ProcessName(printer="Form 3L", resin="Grey", setting="0.05")) == "Form 3L+Grey+0.05"


def test_an_accent_is_one_name_however_it_is_spelled():
    assert len({model_name(ProcessName(printer=name, resin="R")) for name in ("\u00e9", "e\u0301")}) == 1


@pytest.mark.parametrize("text", ["model", "a/b", "a/b/c/d", "/a/b", "a//b"])
def test_other_paths_are_no_address(text):
    assert parse_address(text) is None


def test_the_codes_version_follows_its_files_and_not_their_place_or_caches(tmp_path):
    files = {"one": ("x = 1", None), "moved": ("x = 1", "__pycache__/a.nbi"), "edited": ("x = 2", None)}
    for name, (text, cached) in files.items():
        (tmp_path / name / "__pycache__").mkdir(parents=True)
        (tmp_path / name / "a.py").write_text(text)
        if cached:
            (tmp_path / name / cached).write_text("compiled")
    one, moved, edited = (code_version(tmp_path / name) for name in files)
    assert one == moved != edited


def test_an_image_names_its_commit_where_the_code_looks(tmp_path, monkeypatch):
    (variable,) = re.findall(r"ENV (\w+)=\$\{GUST_COMMIT\}", (code.PACKAGE.parent / "Containerfile").read_text())
    monkeypatch.setenv(variable, "abc123")
    monkeypatch.setattr(code, "PACKAGE", tmp_path / "gust_train")
    assert code.code_commit() == "abc123"
