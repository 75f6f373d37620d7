"""A workspace's data at one revision, for a pod that has no clone and can write only to a scratch folder."""

import hashlib
import json
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gust_train.errors import InputError, require_extra
from gust_train.platform.credentials import redacted
from gust_train.platform.git import clone
from gust_train.platform.hashes import dvc_hash
from gust_train.platform.parameters import PARAMS, Parameters, Places, read_parameters
from gust_train.platform.pointers import Pointer

logger = logging.getLogger(__name__)


class Dataset(BaseModel):
    key: str
    printer: str
    resin: str
    setting: str
    hash: str
    """Of all that its cell set is made from: the photos, the designs and the options, or else the set itself."""


class Revision(BaseModel):
    commit: str
    datasets: list[Dataset]


@dataclass(frozen=True)
class Checkout:
    """A temporary clone, with no data until it is pulled."""

    folder: Path
    name: str
    commit: str
    parameters: Parameters
    dvc: Any

    def sources(self, key: str) -> list[Path]:
        """What the process's cell set is made from, its own data first."""
        if key not in self.parameters.processes:
            raise InputError(f"{self.name} has no process '{key}'. Give one of those in its {PARAMS}.")
        if segment := self.parameters.segment.get(key):
            return [Places(key).photos, Path(segment.designs)]
        return [Places(key).cells]

    def hashes(self, path: Path) -> list[str]:
        """Those that DVC recorded for the path or around it, and that of the files which Git holds there."""
        in_git = [dvc_hash(self.folder / path)] if (self.folder / path).exists() else []
        return [*self._recorded(path).values(), *in_git]

    def pull(self, key: str) -> None:
        for path in self.sources(key):
            if not self.hashes(path):
                raise _untracked(self.name, path)
            if targets := [str(self.folder / target) for target in self._recorded(path)]:
                with _transferring(f"{path} of {self.name} could not be pulled", "Check that `dvc push` has run"):
                    self.dvc.pull(targets)

    def _recorded(self, path: Path) -> dict[Path, str]:
        outputs = {Path(out.fs_path).relative_to(self.folder): out.hash_info.value for out in self.dvc.index.outs}
        return {
            place if place.is_relative_to(path) else path: md5
            for place, md5 in sorted(outputs.items())
            if md5 and (place.is_relative_to(path) or path.is_relative_to(place))
        }


@contextmanager
def checked_out(repo: str, revision: str) -> Iterator[Checkout]:
    """`repo` is a Git address or a folder. Only what is committed counts."""
    require_extra("dvc", "Reading a revision of a workspace")
    with tempfile.TemporaryDirectory(prefix="gust-dvc-") as scratch:
        folder, name = Path(scratch, "workspace").resolve(), f"{repo} at {revision}"
        commit = clone(repo, revision or "HEAD", folder)
        if not ((folder / PARAMS).is_file() and (folder / ".dvc").is_dir()):
            raise InputError(f"{name} is no workspace. Make one with `gust init`, and commit its files.")
        try:
            parameters = read_parameters(folder)
        except InputError as error:
            raise InputError(str(error).replace(str(folder / PARAMS), f"{PARAMS} of {name}")) from None
        with _opened(folder, _remotes_of(Path(repo))) as dvc:
            yield Checkout(folder, name, commit, parameters, dvc)


def list_datasets(repo: str, revision: str) -> Revision:
    """Pulls no data. A process that has none yet is passed over."""
    with checked_out(repo, revision) as checkout:
        datasets = []
        for key, process in checkout.parameters.processes.items():
            hashes = {path: checkout.hashes(path) for path in checkout.sources(key)}
            if missing := [path for path in hashes if not hashes[path]]:
                if missing[0] != next(iter(hashes)):
                    raise _untracked(checkout.name, missing[0])
                logger.warning("Passed over %s: %s", key, _untracked(checkout.name, missing[0]))
                continue
            segment = checkout.parameters.segment.get(key)
            options = segment.model_dump(exclude={"designs"}, exclude_none=True) if segment else {}
            digest = hashlib.sha256(json.dumps([*hashes.values(), options]).encode()).hexdigest()[:32]
            datasets.append(Dataset(key=key, **process.model_dump(), hash=digest))
        if not datasets:
            raise InputError(f"{checkout.name} has no process with data. Add photos with `dvc add`, commit and push.")
        return Revision(commit=checkout.commit, datasets=datasets)


def push(cells: Path, pointer: Pointer, *, repo: str, revision: str, remote: str) -> None:
    """To `remote`, an address or a folder, or else to the default remote of the revision."""
    if not remote:
        with checked_out(repo, revision) as checkout:
            return _push(checkout.dvc, cells, pointer, f"the DVC remote of {checkout.name}")
    require_extra("dvc", "Pushing a cell set")
    with tempfile.TemporaryDirectory(prefix="gust-dvc-") as scratch:
        folder = Path(scratch, "workspace").resolve()
        (folder / ".dvc").mkdir(parents=True)
        (folder / ".dvc/config").write_text("[core]\nno_scm = true\n", encoding="utf-8")
        with _opened(folder, _only_remote(remote if "://" in remote else str(Path(remote).resolve()))) as dvc:
            return _push(dvc, cells, pointer, redacted(remote))


def _push(dvc: Any, cells: Path, pointer: Pointer, where: str) -> None:
    copy = Path(dvc.root_dir, "pushed", pointer.cells.name)
    copy.parent.mkdir(exist_ok=True)
    shutil.copyfile(cells, copy)
    with _transferring(f"The cells of {pointer.key} could not be pushed to {where}", "Check your right to write"):
        dvc.add([str(copy)])
        dvc.push([str(copy)])


@contextmanager
def _opened(folder: Path, config: dict[str, Any]) -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    # DVC's usual site cache is under /var/tmp, and the workspace may name a shared cache that is not here.
    core = config.get("core", {}) | {"site_cache_dir": str(folder.parent / "site"), "autostage": False}
    try:
        with Repo(str(folder), config=config | {"core": core, "cache": {"dir": str(folder.parent / "cache")}}) as dvc:
            yield dvc
    except DvcException as error:
        raise InputError(f"DVC cannot read the workspace: {redacted(str(error))}") from None


def _remotes_of(repo: Path) -> dict[str, Any]:
    """A workspace on this machine lends its uncommitted settings. If it has no remote, its cache serves as one."""
    from dvc.config import Config

    if not (repo / ".dvc").is_dir():
        return {}
    config = Config(str((repo / ".dvc").resolve()))
    if name := config["core"].get("remote"):
        return {"core": {"remote": name}, "remote": config["remote"]}
    return _only_remote(config["cache"].get("dir") or str((repo / ".dvc/cache").resolve()))


def _only_remote(url: str) -> dict[str, Any]:
    return {"core": {"remote": "gust"}, "remote": {"gust": {"url": url}}}


@contextmanager
def _transferring(failure: str, fix: str) -> Iterator[None]:
    from dvc.config import NoRemoteError

    try:
        yield
    except NoRemoteError:
        raise InputError(f"{failure}: there is no DVC remote. Run `dvc remote add -d NAME URL`, and commit.") from None
    except Exception as error:  # DVC passes on the errors of whichever library serves the remote.
        raise OSError(f"{failure} ({type(error).__name__}). {fix}, and the remote's address and keys.") from None


def _untracked(name: str, path: Path) -> InputError:
    return InputError(f"{name} does not record {path}. Run `dvc add` or `dvc repro` for it, commit and `dvc push`.")
