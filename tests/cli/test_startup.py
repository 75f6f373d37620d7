"""What a command loads, since that is most of the time of a short one."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gust_train as gust

SCRIPT = """
import sys
from gust_train.cli.main import main
try:
    main()
finally:
    open("modules.txt", "w").write(" ".join(sys.modules))
"""
# Only Numba's compiler imports it, which cached kernels do without.
COMPILER = "numba.np.polynomial"
HEAVY = {
    *("numpy", "numba", COMPILER, "torch", "torch._dynamo", "sympy", "cv2", "h5py", "sklearn", "ot", "pandas"),
    *("scipy.linalg", "scipy.special", "scipy.spatial", "scipy.optimize", "scipy.stats", "jinja2", "shapely", "ezdxf"),
    *("mlflow", "sqlalchemy", "boto3", "ray", "kfp", "dvc"),
}
KERNELS = {"numpy", "numba"}
ALLOWED = {
    "--help": set(),
    "homogenize one.npz --out one.csv": KERNELS,
    "designs -n 1 --resolution 32 --out two.npz": {*KERNELS, "scipy.linalg", "scipy.special", "scipy.spatial"},
    "synthesize one.npz --process resin --copies 1 --out cells.npz": {*KERNELS, "torch"},
    "sample prior one.npz -n 1 --out cells.npz": {*KERNELS, "torch"},
    "quantify prior one.npz -n 2 --out report": {*KERNELS, "torch", "scipy.special", "jinja2"},
}


def loaded_by(command):
    subprocess.run([sys.executable, "-c", SCRIPT, *command.split()], check=True)
    return set(Path("modules.txt").read_text().split())


@pytest.mark.parametrize("command", ALLOWED)
def test_a_command_loads_only_the_heavy_modules_that_it_uses(command):
    gust.write_cellset(gust.CellSet(np.pad(np.zeros((20, 20)), 6, constant_values=1)), "one.npz")
    loaded = loaded_by(command)
    if COMPILER in loaded:
        loaded = loaded_by(command)
    assert "gust_train.cli.main" in loaded
    assert not loaded & HEAVY - ALLOWED[command]
