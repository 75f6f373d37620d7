"""The wheel, on this environment's libraries. `make check-install` installs those too, and runs the demo."""

import os
import shlex
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from gust_train.outputs import is_clutter

ROOT = Path(__file__).resolve().parents[2]
EXTRA = ["boto3", "botocore", "dvc", "dvc_data", "kfp", "kfp_server_api", "ray"]
PIP = [sys.executable, "-m", "pip", "--quiet", "--no-cache-dir"]
USE = f"""
import runpy, sys
sys.modules.update(dict.fromkeys({EXTRA}))
runpy.run_path({str(Path(__file__).with_name("without_extra.py"))!r}, run_name="__main__")

import gust_train as gust
gust.plate(gust.read_designs("designs.npz"), 5, out="blocks")
print(gust.load_model("prior").card.kind, gust.__file__, sep="\\n")
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    (built,) = folder.iterdir()
    return built


def test_the_wheel_holds_every_file_of_the_package_under_one_name(wheel):
    files = [file.relative_to(ROOT) for file in (ROOT / "gust_train").rglob("*") if file.is_file()]
    wanted = {
        file.as_posix()
        for file in files
        if "__pycache__" not in file.parts and (not is_clutter(file) or file.name == ".gust-output.json")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


def test_installed_without_the_extra_it_runs_and_says_what_to_install(wheel, tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    subprocess.run([*PIP, "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel], check=True)
    work.mkdir()
    environment = os.environ | {"PYTHONPATH": str(site)}
    used = subprocess.run([sys.executable, "-c", USE], cwd=work, env=environment, capture_output=True, text=True)
    assert used.returncode == 0, used.stderr
    advice, kind, package = used.stdout.splitlines()
    assert (kind, Path(package)) == ("diffusion", site / "gust_train" / "__init__.py")
    assert (work / "blocks/sheet.html").is_file() and (work / "workspace/dvc.yaml").is_file()

    words = shlex.split(advice)
    pins, packages = Path(words[5]), words[6:]
    assert words[:5] == [sys.executable, "-m", "pip", "install", "-c"]
    assert pins.is_relative_to(site) and pins.read_bytes() == (ROOT / "constraints.txt").read_bytes()
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]["platform"]
    assert set(map(Requirement, packages)) == set(map(Requirement, extra))
