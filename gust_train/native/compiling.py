"""Compiling kernels with Numba, and keeping them on disk."""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

# Numba's annotations lack the options below.
_njit: Any = numba.njit
_OWN_IMPORT = re.compile(rb"^from gust_train\.?([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_PACKAGE = Path(__file__).parents[1]


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only compiled code calls, and so needs no wrappers for Python."""
    return _njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


# For numbers that are all finite. Only then do `min` and `max` become single vector instructions.
finite_kernel = partial(kernel, fastmath=True)


def entry_point(function: Callable[..., Any]) -> Any:
    """Compile a function for Python's threads to call, and cache it on disk with its kernels."""
    # Numba notices changes to the function's own file only, so the cache is named after all that the file imports.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename)):08x}"
    compiled = _njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with suppress(RuntimeError):  # Neither the installation nor the user's cache folder is writable.
        compiled._cache = _Cache(function)
    return compiled


@cache
def _checksum(path: Path) -> int:
    source = path.read_bytes()
    imported = []
    for module, names in _OWN_IMPORT.findall(source):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        imported += [place, *(place / name for name in re.findall(r"\w+", names.decode()))]
    files = [file for place in imported if (file := place.with_suffix(".py")).is_file()]
    return zlib.crc32(source + repr([_checksum(file) for file in files]).encode())


class _Cache(caching.FunctionCache):
    """Numba's cache, which starts faster, and also reads what was compiled into a read-only installation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._installed = caching.IndexDataCacheFile(
            Path(function.__code__.co_filename).with_name("__pycache__"),
            self._impl.filename_base,
            self._impl.locator.get_source_stamp(),
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Machine code needs only the runtime. Numba would first import its whole compiler, and SciPy with it.
        rtsys.initialize(context)
        key = self._index_key(signature, context.codegen())
        for files in (self._cache_file, self._installed):
            with suppress(OSError):
                if (saved := files.load(key)) is not None:
                    return self._impl.rebuild(context, saved)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # On a full disk, the next run compiles again.
            super().save_overload(signature, compiled)
