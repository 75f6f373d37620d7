"""Git, through its own program, so that a user's credential helpers and SSH keys work."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from gust_train.errors import InputError


def git(*arguments: str | Path) -> str:
    """Returns what it prints. A failure raises `OSError` with Git's reason."""
    if not shutil.which("git"):
        raise InputError("A workspace needs Git, and there is no `git` on the PATH. Install it.")
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise OSError(done.stderr.strip().partition("\n")[0].removeprefix("fatal: "))
    return done.stdout.strip()


def check_repository(repo: str) -> None:
    with suppress(ValueError):
        parts = urlsplit(repo)
        if not (parts.password or (parts.scheme in ("http", "https") and parts.username)):
            return
    raise InputError("The repository's address holds credentials. Leave them out, and give them to a Git helper.")


def clone(repo: str, revision: str, folder: Path) -> str:
    """Check out a branch, tag or commit of `repo` in a new folder. Returns the commit."""
    check_repository(repo)
    try:
        git("clone", "--quiet", "--no-checkout", "--", repo, folder)
    except OSError as error:
        raise InputError(f"{repo} cannot be cloned: {error}. Check the address and your access.") from None
    for name in (f"origin/{revision}", revision):
        try:
            commit = git("-C", folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except OSError:
            continue
        git("-C", folder, "checkout", "--quiet", "--detach", commit)
        return commit
    raise InputError(f"{repo} has no revision '{revision}'. Commit and push it, or give another branch, tag or commit.")
