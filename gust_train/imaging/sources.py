"""The photos of a batch, from files, folders and arrays, each under a name of its own."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from gust_train.errors import InputError
from gust_train.imaging.photos import SUFFIXES, Photo, read_photo
from gust_train.outputs import is_clutter
from gust_train.wording import first_names

Given = str | Path | np.ndarray | Photo
MAX_PHOTOS = 5000

# A workspace keeps it among the photos.
OVERRIDES = "overrides.csv"
_RAW = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    name: str
    content: Path | np.ndarray | Photo

    def digest(self) -> str:
        if isinstance(self.content, Path):
            try:
                with self.content.open("rb") as stream:
                    return hashlib.file_digest(stream, "sha256").hexdigest()[:12]
            except OSError as error:
                raise InputError(f"It cannot be read ({error.strerror}). Check its permissions.") from None
        pixels = self.content.pixels if isinstance(self.content, Photo) else self.content
        return hashlib.sha256(pixels.tobytes()).hexdigest()[:12]

    def photo(self, linear: bool) -> Photo:
        if isinstance(self.content, Path):
            if self.content.suffix.lower() in _RAW:
                raise InputError("Raw files are not read. Export it as a 16-bit TIFF.")
            return read_photo(self.content, linear)
        if isinstance(self.content, Photo):
            return replace(self.content, linear=linear or self.content.linear)
        return Photo.of(self.content, linear=linear)


def list_sources(photos: Given | Iterable[Given]) -> list[Source]:
    """In the order given, and in natural order within a folder and its subfolders."""
    one_array = isinstance(photos, np.ndarray) and (photos.ndim < 3 or (photos.ndim == 3 and photos.shape[2] <= 4))
    given = [photos] if one_array or isinstance(photos, str | Path | Photo) else list(photos)
    contents: list[Path | np.ndarray | Photo] = []
    for each in given:
        if isinstance(each, str | Path):
            contents += _files(Path(each))
        else:
            contents.append(each if isinstance(each, Photo) else np.asarray(each))
    if not 1 <= len(contents) <= MAX_PHOTOS:
        raise InputError(f"{len(contents):,} photos were given. Give from 1 to {MAX_PHOTOS:,}; --add-to joins batches.")
    names = _short_names({Path(os.path.abspath(each)) for each in contents if isinstance(each, Path)})  # noqa: PTH100
    return [
        Source(names[Path(os.path.abspath(each))] if isinstance(each, Path) else f"photo-{number}", each)  # noqa: PTH100
        for number, each in enumerate(contents, 1)
    ]


def files_of(sources: list[Source]) -> list[Path]:
    return [source.content for source in sources if isinstance(source.content, Path)]


def _files(path: Path) -> list[Path]:
    try:
        if path.is_file():
            return [path]
        if not path.is_dir():
            raise InputError(f"{path}: There is no such file or folder. Check the path.")
        entries = natsorted(_walk(path), alg=ns.PATH | ns.IGNORECASE)
    except OSError as error:
        raise InputError(f"{path}: It cannot be listed ({error.strerror}). Check its permissions.") from None
    photos = [entry for entry in entries if entry.suffix.lower() in SUFFIXES]
    if not photos:
        raise InputError(f"{path}: This folder holds no photos. Put JPEG, PNG, TIFF or HEIC files in it.")
    if others := [entry.name for entry in entries if entry.suffix.lower() not in SUFFIXES and entry.name != OVERRIDES]:
        logger.warning("%s: passed over %s", path, first_names(others))
    return photos


def _walk(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if not is_clutter(entry):
            if entry.is_file():
                yield entry
            elif entry.is_dir() and not entry.is_symlink():
                yield from _walk(entry)


def _short_names(paths: set[Path]) -> dict[Path, str]:
    """Each file's name, with as many of its folders as it takes to tell it from the others."""
    names: dict[Path, str] = {}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        tails = {path: "/".join(path.parts[-depth:]) for path in paths}
        counts = Counter(tails.values())
        names = {path: tail for path, tail in tails.items() if counts[tail] == 1} | names
    return {path: name.encode(errors="replace").decode() for path, name in names.items()}
