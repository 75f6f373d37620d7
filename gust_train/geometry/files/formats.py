"""One file of any format: choose its reader, and name the file in whatever goes wrong."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from zipfile import is_zipfile

from gust_train.errors import InputError, blaming
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import images, text
from gust_train.geometry.files.matlab import read_matlab
from gust_train.geometry.files.npy import read_npy
from gust_train.geometry.files.npz import read_npz

_ARRAY_READERS = {".npy": read_npy, ".mat": read_matlab}
# Files that may well hold cells, and so are refused rather than passed over.
_INSTEAD = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "CSV"),
    **dict.fromkeys((".heic", ".heif", ".avif", ".svg"), "PNG"),
    **dict.fromkeys((".pkl", ".pickle", ".pt", ".h5", ".hdf5"), ".npz"),
}

SUFFIXES = {"", ".npz", *_ARRAY_READERS, *_INSTEAD, *images.SUFFIXES, *text.SUFFIXES}


class Contents(NamedTuple):
    sets: list[CellSet]
    inverted: int = 0
    """How many images were read with light as solid, although their dark phase connects."""


def read_file(path: Path, solid: str | None, layout: bool = False, with_cells: bool = True) -> Contents:
    """Without `with_cells`, the sets may or may not have their cells."""
    with reading_file(path):
        return _read(path, solid, layout, with_cells)


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    with blaming(path):
        try:
            yield
        except (InputError, ImportError):
            raise
        except (FileNotFoundError, NotADirectoryError):
            raise InputError("There is no such file or folder. Check the path.") from None
        except PermissionError:
            raise InputError("Reading it is not permitted. Check its permissions.") from None
        except MemoryError:
            raise InputError("It does not fit in memory. Split the cells into parts.") from None
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
                raise InputError(f"It cannot be opened ({error.strerror}). Check the path.") from None
            # Decoders raise nearly every kind of exception on damaged bytes.
            raise InputError(
                f"It is damaged, cut short or not what its extension says ({str(error)[:120]}). Save or copy it again."
            ) from error


def _read(path: Path, solid: str | None, layout: bool, with_cells: bool) -> Contents:
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        raise InputError("It is empty, or not a regular file. Save the cells again.")
    if suffix in _INSTEAD:
        raise InputError(f"{suffix} files are not read. Save its cells as {_INSTEAD[suffix]}.")
    if suffix in images.SUFFIXES:
        designs, inverted = images.read_image(path, solid, layout)
        return Contents([designs], inverted)
    if suffix in _ARRAY_READERS:
        return Contents([_ARRAY_READERS[suffix](path)])
    # A cell set may have any name: a pipeline's artifacts have no extension.
    return Contents([read_npz(path, with_cells)] if suffix == ".npz" or is_zipfile(path) else text.read_text(path))
