"""Git, through its own program, so that a user's credential helpers and SSH keys work."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from gust_train.errors import InputError
from gust_train.platform.credentials import redacted, refuse_credentials


def git(*arguments: str | Path) -> str:
    """Returns what it prints. A failure raises `OSError` with Git's reason."""
    if not shutil.which("git"):
        raise InputError("A workspace needs Git, and there is no `git` on the PATH. Install it.")
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise OSError(redacted(done.stderr).strip().partition("\n")[0].removeprefix("fatal: "))
    return done.stdout.strip()


def check_repository(repo: str) -> None:
    refuse_credentials("The repository's address", repo, "Git takes them from its credential helper")


def first_commit(folder: Path, *revisions: str) -> str | None:
    """That of the first of these that the repository has."""
    for revision in revisions:
        with suppress(OSError):
            return git("-C", folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return None


def clone(repo: str, revision: str, folder: Path) -> str:
    """Check out a branch, tag or commit of `repo` in a new folder. Returns the commit."""
    check_repository(repo)
    try:
        git("clone", "--quiet", "--no-checkout", "--", repo, folder)
    except OSError as error:
        raise InputError(f"{repo} cannot be cloned: {error}. Check the address and your access.") from None
    if commit := first_commit(folder, f"origin/{revision}", revision):
        git("-C", folder, "checkout", "--quiet", "--detach", commit)
        return commit
    raise InputError(f"{repo} has no revision '{revision}'. Commit and push it, or give another branch, tag or commit.")
