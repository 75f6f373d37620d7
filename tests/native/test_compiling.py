import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from gust_train.mechanics.homogenization import stiffness
from gust_train.native import compiling

SCRIPT = """
import json, sys
from gust_train.mechanics import condensation, homogenization
from gust_train.native import vectors
matrices = homogenization.stiffness(json.load(sys.stdin)).tolist()
print(json.dumps([matrices, vectors.LANES, bool(condensation._condense.stats.cache_hits)]))
"""


def test_kernels_work_without_wide_vectors_and_compile_once(tmp_path):
    cells = np.random.default_rng(0).random((4, 50, 37)) < 0.7
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    for cached in (False, True):
        output = subprocess.check_output(
            [sys.executable, "-c", SCRIPT], input=json.dumps(cells.tolist()), env=environment, text=True
        )
        matrices, lanes, cache_hit = json.loads(output)
        assert (lanes, cache_hit) == (4, cached)
        np.testing.assert_allclose(matrices, stiffness(cells), rtol=0, atol=1e-11)


KERNEL = """
from gust_train.native.compiling import entry_point
from gust_train.native.factor import FACTOR

@entry_point
def scaled(number):
    return FACTOR * number

print(scaled(7), len(scaled.stats.cache_hits))
"""
# Root writes to read-only folders unless it gives up this right.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)


@pytest.fixture
def installed(tmp_path):
    """A package with one kernel, and a function that gives the kernel's result and whether it was cached."""
    native = tmp_path / "site" / "gust_train" / "native"
    native.mkdir(parents=True)
    shutil.copy(compiling.__file__, native)
    (native.parent / "__init__.py").touch()
    (native.parent / "scaling.py").write_text(KERNEL)
    (native / "factor.py").write_text("FACTOR = 2")
    (tmp_path / "home").mkdir()
    places = {"PYTHONPATH": tmp_path / "site", "HOME": tmp_path / "home", "XDG_CACHE_HOME": tmp_path / "home"}

    def run():
        command = [*AS_A_USER, sys.executable, "-B", "-m", "gust_train.scaling"]
        return tuple(
            map(int, subprocess.check_output(command, env=os.environ | places | {"NUMBA_CACHE_DIR": ""}).split())
        )

    yield run
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


def make_read_only(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)


def test_a_read_only_installation_caches_in_the_users_folder_or_nowhere(installed, tmp_path):
    make_read_only(tmp_path / "site")
    assert [installed(), installed()] == [(14, 0), (14, 1)]
    assert [file.relative_to(tmp_path).parts[0] for file in tmp_path.rglob("*.nbc")] == ["home"]
    make_read_only(tmp_path / "home")
    assert installed() == (14, 0)


def test_kernels_follow_their_imports_and_serve_from_a_read_only_installation(installed, tmp_path):
    assert installed() == (14, 0)
    (tmp_path / "site/gust_train/native/factor.py").write_text("FACTOR = 3")
    assert installed() == (21, 0)
    make_read_only(tmp_path / "site")
    assert installed() == (21, 1)
    assert not list((tmp_path / "home").rglob("*.nbc"))
