import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from dvc.repo import Repo
from pydantic import ValidationError

from gust_train.errors import InputError
from gust_train.geometry.files import write_cellset
from gust_train.platform.git import git
from gust_train.platform.hashes import dvc_hash
from gust_train.platform.pointers import Pointer
from gust_train.platform.revisions import list_datasets
from gust_train.steps.datasets import bring_home, make_cells, push_cells
from gust_train.steps.workspace.layout import init
from gust_train.steps.workspace.stages import run_stage


def in_dvc(folder, command, *arguments):
    with chdir(folder), Repo() as repo:
        return getattr(repo, command)(*arguments)


@pytest.fixture
def lab(tmp_path, printed, change_parameters):
    """Makes a workspace with one process's ready cells, under DVC."""

    def lab(remote=None):
        folder = init(tmp_path / "lab", remote=remote).folder
        change_parameters(folder, processes={"ready": {"printer": "Ä/B", "resin": "$x"}})
        write_cellset(printed, folder / "data/cells/ready.npz")
        in_dvc(folder, "add", "data/cells/ready.npz")
        return folder

    return lab


def test_a_pod_makes_the_cells_of_a_revision_and_any_clone_pulls_them(s3, lab, commit, change_parameters, tmp_path):
    home = lab(f"{s3.url}/dvc")
    change_parameters(
        home,
        designs={"count": 2, "resolution": 32},
        plate={"copies": 1},
        simulate={"shot": {"process": "resin", "blocks": 1}},
    )
    with chdir(home):
        for stage, key in (("designs", None), ("plate", None), ("synthesize", "shot"), ("photograph", "shot")):
            run_stage(stage, key)
        shutil.copytree("data/photos/shot", "data/photos/p-r")
        shutil.copytree("data/blocks", "data/drawn")
    init(home, printer="P", resin="R")
    init(home, printer="Not yet", resin="printed")
    change_parameters(home, segment={"p-r": {"designs": "data/drawn/designs.npz", "resolution": 32}})
    (home / ".git/info/exclude").write_text("designs.npz\nblocks\nsimulated\nshot\nresults\np-r.*\n!*.dvc\n")
    with chdir(home):
        run_stage("segment", "p-r")
    in_dvc(home, "add", ["data/photos/p-r", "data/drawn"])
    in_dvc(home, "push")
    first = commit(home)
    (home / "data/photos/p-r/block-02.jpg").unlink()
    in_dvc(home, "add", "data/photos/p-r")
    git("-C", home, "switch", "--quiet", "--create", "fewer")
    commit(home)
    git("clone", "--bare", home, tmp_path / "origin.git")
    origin = (tmp_path / "origin.git").as_uri()

    before, after = list_datasets(origin, "main"), list_datasets(origin, "fewer")
    assert before.commit == first
    assert [(each.key, each.printer) for each in before.datasets] == [("p-r", "P"), ("ready", "Ä/B")]
    assert [old.hash == new.hash for old, new in zip(before.datasets, after.datasets, strict=True)] == [False, True]

    assert len(make_cells(origin, first, "p-r", Path("pod/cells.npz")).fabricated) == 18
    assert Path("pod/cells.npz").read_bytes() == (home / "data/cells/p-r.npz").read_bytes()
    with pytest.raises(OSError, match=r"data/photos/p-r .* could not be pulled .*`dvc push`"):
        make_cells(origin, "fewer", "p-r", Path("pod/unpushed.npz"))

    pointer = push_cells(Path("pod/cells.npz"), "p-r", repo=origin, revision=first)
    assert pointer.md5 == dvc_hash("pod/cells.npz")
    written = bring_home([Pointer.model_validate_json(pointer.model_dump_json())], home / "data")
    assert written[0] == home / pointer.path
    commit(home)
    git("clone", home, "second")
    in_dvc("second", "pull", [str(pointer.path)])
    assert Path("second", pointer.cells).read_bytes() == Path("pod/cells.npz").read_bytes()
    assert git("-C", "second", "status", "--short") == ""


def test_a_workspace_with_no_remote_serves_from_its_cache(lab, commit, printed):
    home = lab()
    commit(home)
    make_cells(str(home), "HEAD", "ready", Path("cells.npz"))
    assert dvc_hash("cells.npz") == dvc_hash(home / "data/cells/ready.npz")
    write_cellset(printed.select([0]), "one.npz")
    pointer = push_cells(Path("one.npz"), "ready", repo=str(home))
    bring_home([pointer], home)
    in_dvc(home, "checkout", [str(pointer.path)])
    assert dvc_hash(home / pointer.cells) == dvc_hash("one.npz")
    with pytest.raises(InputError, match="no DVC remote"):
        push_cells(Path("one.npz"), "ready", repo=home.as_uri())


def test_cells_are_pushed_to_a_named_remote_from_s3(s3):
    s3.client.put_object(Bucket=s3.bucket, Key="work/cells.npz", Body=b"cells")
    pointer = push_cells(Path(f"{s3.url}/work/cells.npz"), "a", remote=f"{s3.url}/dvc")
    home = init("home", remote=f"{s3.url}/dvc").folder
    bring_home([pointer], home)
    in_dvc(home, "pull", [str(pointer.path)])
    assert (home / pointer.cells).read_bytes() == b"cells"
    with pytest.raises(OSError, match="could not be pushed to s3://no-such-bucket"):
        push_cells(home / pointer.cells, "a", remote="s3://no-such-bucket_/dvc")


def test_mistakes_name_the_repository_and_the_fix(lab, commit, change_parameters):
    home = lab()
    commit(home)
    for repo, revision, message in (
        ("missing", "main", "missing cannot be cloned"),
        (str(home), "later", "has no revision 'later'"),
        (str(home), "--help", "has no revision '--help'"),
        ("file://me:secret@/lab", "main", "^(?!.*secret).*holds credentials"),
    ):
        with pytest.raises(InputError, match=message):
            list_datasets(repo, revision)
    with pytest.raises(InputError, match="has no process 'other'"):
        make_cells(str(home), "main", "other", Path("cells.npz"))
    change_parameters(home, segment={"ready": {"designs": "../designs"}})
    commit(home)
    with pytest.raises(InputError, match=r"^params.yaml of .*lab at main: segment: ready: designs: give a path inside"):
        list_datasets(str(home), "main")
    with pytest.raises(InputError, match="is in no DVC workspace"):
        bring_home([], Path())
    with pytest.raises(ValidationError):
        Pointer(key="../up", md5="0" * 32, size=1)
