import os
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from gust_train.platform.git import git


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    """Git and DVC see none of the user's settings, and `dvc repro` finds this environment's `gust`."""
    home = tmp_path_factory.mktemp("settings")
    (home / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    for name in ("DVC_SITE_CACHE_DIR", "DVC_GLOBAL_CONFIG_DIR", "DVC_SYSTEM_CONFIG_DIR"):
        monkeypatch.setenv(name, str(home / name))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.fixture
def dvc():
    def dvc(folder, *arguments):
        done = subprocess.run(["dvc", *map(str, arguments)], cwd=folder, capture_output=True, text=True, timeout=1800)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return dvc


@pytest.fixture
def commit():
    def commit(folder):
        git("-C", folder, "add", "--all")
        git("-C", folder, "commit", "--quiet", "--message", "Change")
        return git("-C", folder, "rev-parse", "HEAD")

    return commit


@pytest.fixture
def change_parameters():
    def change(folder, **sections):
        file = Path(folder, "params.yaml")
        parameters = yaml.safe_load(file.read_bytes())
        changed = {name: section | sections.get(name, {}) for name, section in parameters.items()}
        file.write_text(yaml.safe_dump(changed), encoding="utf-8")

    return change
