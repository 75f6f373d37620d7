"""Settings of the whole process, which a command may make and a library may not."""

import atexit
import gc
import io
import os
import sys

from gust_train.cores import available_cores, cpu_limit
from gust_train.native.allocator import keep_freed_memory


def prepare_interpreter() -> None:
    """Call it before NumPy is imported."""
    # Imports make a million objects that live to the end. Searching them for garbage, again and again while they
    # load and once more at exit, would take most of a second. Young objects are collected as often as ever.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
    keep_freed_memory()
    # A name that the terminal's encoding lacks must not turn finished work into a traceback.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    # NumPy's and SciPy's OpenBLAS start a thread for each of the node's cores.
    if cpu_limit() and "OMP_NUM_THREADS" not in os.environ:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(available_cores()))
