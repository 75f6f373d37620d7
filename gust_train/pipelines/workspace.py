"""Filling in an order from the workspace that the user is in."""

import logging
from dataclasses import replace
from pathlib import Path

from gust_train.errors import InputError
from gust_train.platform.git import check_repository, first_commit, git
from gust_train.platform.hashes import workspace_of
from gust_train.platform.parameters import PARAMS
from gust_train.steps.pipeline.order import FROM_SCRATCH, Order

logger = logging.getLogger(__name__)


def for_this_machine(order: Order) -> Order:
    if order.pipeline == FROM_SCRATCH or order.repo:
        return order
    root = _workspace()
    return replace(order, repo=str(root), revision=_commit(root, order.revision))


def for_a_cluster(order: Order) -> Order:
    """A pod sees only what has been pushed."""
    for option, place in (("--repo", order.repo), ("--remote", order.remote), ("--from", order.start)):
        if place and place != "prior" and Path(place).exists():
            raise InputError(f"{option} is {place}, on this machine. Give an address that the cluster can reach.")
    if order.pipeline == FROM_SCRATCH:
        return replace(order, remote=order.remote or _s3_remote())
    if order.repo:
        return order
    root = _workspace()
    commit = _commit(root, order.revision)
    try:
        origin = git("-C", root, "remote", "get-url", "origin")
    except OSError:
        raise InputError(f"{root} has no Git remote 'origin' for the cluster to clone. Add one, or --repo.") from None
    check_repository(origin)
    if not git("-C", root, "branch", "--remotes", "--list", "origin/*", "--contains", commit):
        raise InputError(f"Commit {commit[:12]} is not in {origin} yet. Run `dvc push` and `git push`.")
    return for_a_cluster(replace(order, repo=origin, revision=commit))


def _workspace() -> Path:
    if root := workspace_of(Path()):
        return root
    raise InputError(f"{Path.cwd()} is in no workspace. Go to one, make one with `gust init`, or give --repo.")


def _commit(root: Path, revision: str) -> str:
    name = revision or "HEAD"
    if not revision and git("-C", root, "status", "--porcelain", "--", "data/photos", PARAMS, "dvc.lock"):
        logger.warning("%s has changes that are not committed. The pipeline reads the last commit.", root)
    if commit := first_commit(root, name, f"origin/{name}"):
        return commit
    raise InputError(f"{root} has no revision '{name}'. Commit the prints, or give another --revision.")


def _s3_remote() -> str:
    """The workspace's default DVC remote, if the user is in one and a pod can reach it."""
    if not (root := workspace_of(Path())):
        return ""
    from dvc.config import Config

    config = Config(str(root / ".dvc"))
    url = str(config["remote"].get(config["core"].get("remote"), {}).get("url", ""))
    return url if url.startswith("s3://") else ""
