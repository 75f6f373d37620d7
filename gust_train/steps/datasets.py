"""The steps that move a process's data between a workspace and the machines of a pipeline."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_cells
from gust_train.imaging.results import Segmentation
from gust_train.imaging.sources import OVERRIDES
from gust_train.outputs import check_output_file, replacing_file
from gust_train.platform import pointers, revisions
from gust_train.platform.hashes import workspace_of
from gust_train.platform.parameters import Places, Segment
from gust_train.platform.pointers import Pointer
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress, silent
from gust_train.steps.photos import segment


def segment_process(workspace: Path, key: str, options: Segment, out: Path, progress: Progress) -> Segmentation:
    """Corrections lie among the photos, so that DVC versions them together."""
    photos = workspace / Places(key).photos
    overrides = photos / OVERRIDES if (photos / OVERRIDES).is_file() else None
    settings = options.model_dump(exclude={"designs"})
    return segment([photos], workspace / options.designs, out, overrides=overrides, progress=progress, **settings)[0]


@through_s3()
def make_cells(repo: str, commit: str, key: str, out: Path, progress: Progress = silent) -> CellSet:
    """The cell set that `dvc repro` makes of this process at that commit, or the ready one that it has."""
    check_output_file(out)
    with revisions.checked_out(repo, commit) as checkout:
        checkout.pull(key)
        try:
            if options := checkout.parameters.segment.get(key):
                return segment_process(checkout.folder, key, options, out, progress).cells
            ready = checkout.folder / Places(key).cells
            cells = read_cells(ready)
        except InputError as error:
            raise InputError(f"{checkout.name}: {str(error).replace(f'{checkout.folder}/', '')}") from None
        with replacing_file(out) as draft:
            shutil.copyfile(ready, draft)
        return cells


@through_s3()
def push_cells(cells: Path, key: str, *, repo: str = "", revision: str = "", remote: str = "") -> Pointer:
    """Put the file in the DVC remote `remote`, or else in that of the revision."""
    if not (repo or remote):
        raise InputError("There is no DVC remote to push the cells to. Give a workspace's repository, or a remote.")
    if not cells.is_file():
        raise InputError(f"{cells} is not a file. Give a cell set.")
    pointer = Pointer.of(cells, key)
    revisions.push(cells, pointer, repo=repo, revision=revision, remote=remote)
    return pointer


def bring_home(found: Iterable[Pointer], workspace: Path) -> list[Path]:
    """Write the `.dvc` files into the workspace that holds this folder. Returns the files to commit."""
    root = workspace_of(workspace)
    if root is None:
        raise InputError(f"{workspace.resolve()} is in no DVC workspace. Go to one, or make one with `gust init`.")
    texts = {root / pointer.path: pointer.text() for pointer in found}
    if texts:
        texts[root / pointers.FOLDER / ".gitignore"] = "*.npz\n"
    for path, text in texts.items():
        if not path.exists():
            with replacing_file(path) as draft:
                draft.write_text(text, encoding="utf-8")
    return list(texts)
