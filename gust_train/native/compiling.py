"""Compiling kernels with Numba, and keeping them on disk."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# Numba's annotations lack the options below.
_njit: Any = numba.njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and so needs no wrappers for Python."""
    return _njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


def entry_point(function: Callable[..., Any]) -> Any:
    """Compile a function for Python's threads to call, and cache it on disk with its kernels."""
    # Numba notices changes to the function's own file only, so the cache is named after its neighbours too.
    folders = (Path(function.__code__.co_filename).parent, Path(__file__).parent)
    sources = b"".join(path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    function.__qualname__ += f"_{zlib.crc32(sources):08x}"
    try:
        return _njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # Neither the installation nor the user's cache folder is writable.
        return _njit(function, nogil=True, error_model="numpy")
