"""Outputs that appear whole or not at all, and never replace an input or an unrelated folder."""

import csv
import errno
import json
import logging
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from gust_train.errors import InputError

MANIFEST = ".gust-output.json"
DRAFT_PREFIX = ".partial-"

# A spreadsheet that splits lines at semicolons or tabs starts a cell within a field, whatever its quotes.
_FORMULA = re.compile(r'^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@＝＋－＠])')
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

logger = logging.getLogger(__name__)


class DiskFullError(OSError):
    """Its message names the output, which the system's own does not."""


def is_clutter(path: Path) -> bool:
    """Whether this is hidden, or something that an operating system or editor leaves in folders."""
    return path.name.startswith((".", "~$")) or path.name.lower() in {"thumbs.db", "desktop.ini", "__macosx"}


def check_output_file(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Raise ``InputError`` unless a file can be written at ``path`` without harm to ``inputs``."""
    target = _located(path)
    _check_writable(target.parent, path)
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device, and this output is a file. Give a file's name.")
    for source in inputs:
        if target.exists() and any(_same(place, source) for place in (target, *target.parents)):
            raise InputError(f"{path} would replace the input {source}, or a part of it. Write elsewhere.")


def check_output_folder(path: str | Path, kind: str, inputs: Iterable[str | Path] = ()) -> None:
    """Raise ``InputError`` unless ``path`` is absent, empty or an earlier ``kind``, and holds no input."""
    target = _located(path)
    _check_writable(target, path)
    earlier = [Path(name) for name in _earlier_files(target, kind)]
    at_risk = {target, *(target / place for file in earlier for place in (file, *file.parents))}
    for source in inputs:
        if any(_same(place, source) for place in at_risk):
            raise InputError(f"{path} would replace the input {source}. Write to another folder.")


def output_kind(folder: Path) -> str | None:
    """What the folder was written as, if a command wrote it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((folder / MANIFEST).read_bytes())["kind"])
    return None


@contextmanager
def replacing_file(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes ``path`` if the block succeeds."""
    check_output_file(path)
    target = _located(path)
    with _needing_room(path), _staged(target.parent, target.suffix) as draft:
        yield draft
        _sync(draft)
        draft.replace(target)
        _sync(target.parent)


@contextmanager
def replacing_folder(path: str | Path, kind: str) -> Iterator[Path]:
    """Yield a temporary folder, whose files replace those of an earlier ``kind`` if the block succeeds."""
    check_output_folder(path, kind)
    target = _located(path)
    # A folder that exists is filled, not swapped: it may be a mount point or some shell's current folder.
    with _needing_room(path), _staged(target if target.exists() else target.parent) as draft:
        draft.mkdir()
        yield draft
        files = [file for file in draft.rglob("*") if not file.is_dir() and file != draft / MANIFEST]
        names = sorted(file.relative_to(draft).as_posix() for file in files)
        _write_manifest(draft, kind, names)
        for file in files:
            _sync(file)
        with _alone_in(target.parent):
            if target.exists():
                _move_in(draft, target, kind, names)
            else:
                draft.rename(target)
        _sync(target.parent)


def copy_files(source: Path, draft: Path, leaving_out: Callable[[Path], bool] = lambda file: False) -> None:
    """Fill a draft from a folder. Unlike `shutil.copytree`, it stops at the first error, and copies no permissions."""
    draft.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.name.startswith(DRAFT_PREFIX) or leaving_out(entry):
            continue
        if entry.is_dir():
            copy_files(entry, draft / entry.name, leaving_out)
        else:
            shutil.copyfile(entry, draft / entry.name)


def discard(folder: Path) -> None:
    """Remove a folder at a stroke, so that a kill leaves no half of it to be taken for the whole."""
    with _staged(folder.parent) as hidden, suppress(FileNotFoundError):
        folder.rename(hidden)


class CsvWriter:
    """Writes rows, given in column order or by column name. ``None`` is an empty field."""

    def __init__(self, stream: TextIO, columns: Sequence[str]) -> None:
        self._columns = list(columns)
        self._writer = csv.writer(stream)
        self.writerow(columns)

    def writerow(self, row: Iterable[object] | Mapping[str, object]) -> None:
        values = [row[column] for column in self._columns] if isinstance(row, Mapping) else list(row)
        if len(values) != len(self._columns):
            raise ValueError(f"A row has {len(values)} values for {len(self._columns)} columns.")
        self._writer.writerow(map(_inert, values))

    def writerows(self, rows: Iterable[Iterable[object] | Mapping[str, object]]) -> None:
        for row in rows:
            self.writerow(row)


@contextmanager
def csv_writer(path: str | Path, columns: Sequence[str]) -> Iterator[CsvWriter]:
    """Stream a UTF-8 table with a header to ``path``, where it appears if the block succeeds."""
    with (
        replacing_file(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        yield CsvWriter(stream, columns)


def _inert(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and not _SIGNED_NUMBER.fullmatch(value):
        return _FORMULA.sub("'", value)
    return value


def _located(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _same(path: Path, other: str | Path) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return False


def _check_writable(folder: Path, output: str | Path) -> None:
    try:
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        Path(output).exists()  # Raises for a name that is too long.
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}. Write elsewhere.") from error
    if not nearest.is_dir():
        raise InputError(f"{output} cannot be written: {nearest} is a file, not a folder. Write elsewhere.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{output} cannot be written: {nearest} is read-only. Write elsewhere.")


def _earlier_files(folder: Path, kind: str) -> list[str]:
    """The files that an earlier output of this kind left here. Any other occupied folder is refused."""
    if not folder.exists() or all(is_clutter(entry) for entry in folder.iterdir()):
        return []
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        found = manifest["kind"]
        # A manifest travels with its folder, so it is not trusted to point outside it.
        names = [name for name in manifest["files"] if _is_file_in(folder, name)]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder} holds other files, and is no earlier '{kind}' output. Give a new or empty folder."
        ) from None
    if found != kind:
        raise InputError(f"{folder} holds a '{found}' output, not '{kind}'. Give a new or empty folder.")
    return names


def _is_file_in(folder: Path, name: str) -> bool:
    return (folder / name).is_file() and _located((folder / name).parent).is_relative_to(folder)


def _write_manifest(folder: Path, kind: str, names: Iterable[str]) -> None:
    with replacing_file(folder / MANIFEST) as draft:
        draft.write_text(json.dumps({"kind": kind, "files": sorted(names)}, indent=1), encoding="utf-8")


def _move_in(draft: Path, target: Path, kind: str, names: list[str]) -> None:
    """Every old file leaves before a new one arrives, so that even a kill never mixes two outputs."""
    earlier = _earlier_files(target, kind)
    with _staged(target) as retired:
        # The last to arrive is the first to leave. In a model that is the weights, without which nothing opens it.
        moves = [(target / name, retired / name) for name in reversed(earlier)]
        for name in sorted(set(names) - set(earlier)):
            if os.path.lexists(target / name):
                kept = (target / name).with_stem(f"{Path(name).stem}.kept-{secrets.token_hex(3)}")
                logger.warning("%s was not part of the earlier output; it is kept as %s", target / name, kept)
                (target / name).rename(kept)
        moves += [(draft / name, target / name) for name in names]
        _write_manifest(target, kind, {*earlier, *names})
        _rename_all_or_none(moves)
        _write_manifest(target, kind, names)
    for folder in sorted({parent for name in earlier for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (target / folder).rmdir()


def _rename_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.rename(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        raise


@contextmanager
def _staged(folder: Path, suffix: str = "") -> Iterator[Path]:
    """A free, hidden name in ``folder``. What is left there is removed, as are folders made for nothing."""
    made = [place for place in (folder, *folder.parents) if not place.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{DRAFT_PREFIX}{secrets.token_hex(6)}{suffix}"
    try:
        yield draft
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)
        for place in made:
            with suppress(OSError):
                place.rmdir()


@contextmanager
def _needing_room(output: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not (isinstance(error, DiskFullError) or error.errno in (errno.ENOSPC, errno.EDQUOT)):
            raise
        raise DiskFullError(
            f"{output} cannot be written: the disk is full. Make room, and run the same command again."
        ) from None


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two commands that end at once would move their files in between one another's."""
    with ExitStack() as stack:
        # Windows and some network file systems cannot lock a folder.
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _sync(path: Path) -> None:
    # Windows and some network file systems cannot sync a folder.
    with suppress(*([OSError] if path.is_dir() else [])):
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
