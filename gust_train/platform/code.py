"""Which code is running."""

import hashlib
import os
import shutil
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path

from gust_train.outputs import is_clutter

PACKAGE = Path(__file__).resolve().parents[1]


@cache
def code_version(package: Path = PACKAGE) -> str:
    """The release and a hash of the package's files, so a checkout, a wheel and an image of one code agree."""
    digest = hashlib.sha256()
    for name in sorted(file.relative_to(package).as_posix() for file in package.rglob("*") if file.is_file()):
        if not any(part == "__pycache__" or is_clutter(Path(part)) for part in name.split("/")):
            digest.update(name.encode() + hashlib.sha256((package / name).read_bytes()).digest())
    return f"{version('gust-train')}+{digest.hexdigest()[:12]}"


def code_commit() -> str | None:
    """Where to look for that code: the checkout's commit, or the one that an image names in `GUST_COMMIT`."""
    if (PACKAGE.parent / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        return subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True).stdout.strip() or None
    return os.environ.get("GUST_COMMIT") or None
