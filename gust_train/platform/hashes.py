"""The hash that `dvc add` records for a file or folder, computed without DVC."""

import hashlib
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pathspec import GitIgnoreSpec

_Rules = list[tuple[Path, GitIgnoreSpec]]
_ALWAYS_IGNORED = (".hg/", ".git", ".dvc/")
_md5 = partial(hashlib.md5, usedforsecurity=False)


def dvc_hash(path: str | Path) -> str:
    """A folder's hash ends in `.dir`, and leaves out what the workspace's `.dvcignore` files do."""
    path = Path(path).resolve()
    if not path.is_dir():
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, _md5).hexdigest()
    names = sorted(file.relative_to(path).as_posix() for file in _files(path, _ignore_rules(path)))
    listing = [{"md5": dvc_hash(path / name), "relpath": name} for name in names]
    return f"{_md5(json.dumps(listing).encode()).hexdigest()}.dir"


def workspace_of(folder: Path) -> Path | None:
    """The root of the DVC workspace that holds this folder."""
    folder = folder.resolve()
    return next((place for place in (folder, *folder.parents) if (place / ".dvc").is_dir()), None)


def _ignore_rules(folder: Path) -> _Rules:
    rules = [(folder, GitIgnoreSpec.from_lines(_ALWAYS_IGNORED))]
    root = workspace_of(folder)
    for place in reversed(folder.parents):
        if root and place.is_relative_to(root) and (file := place / ".dvcignore").is_file():
            rules.append((place, GitIgnoreSpec.from_lines(file.read_text(encoding="utf-8").splitlines())))
    return rules


def _files(folder: Path, rules: _Rules) -> Iterator[Path]:
    for entry in folder.iterdir():
        if _is_ignored(entry, rules):
            continue
        if not entry.is_dir():
            yield entry
        elif not entry.is_symlink():
            yield from _files(entry, rules)


def _is_ignored(entry: Path, rules: _Rules) -> bool:
    """The innermost file that has a word on the entry decides."""
    for place, spec in reversed(rules):
        verdict = spec.check_file(entry.relative_to(place).as_posix() + "/" * entry.is_dir()).include
        if verdict is not None:
            return verdict
    return False
