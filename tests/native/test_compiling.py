import json
import os
import subprocess
import sys

import numpy as np

from gust_train.mechanics.homogenization import stiffness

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
