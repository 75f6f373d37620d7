import subprocess
import sys
from pathlib import Path

import yaml
from dvc.repo import Repo

from gust_train.platform.hashes import dvc_hash
from gust_train.steps.workspace.layout import init


def test_hashes_are_those_that_dvc_add_records():
    init()
    with Path(".dvcignore").open("a") as rules:
        rules.write("*.tmp\nscratch/\n")
    names = ["a.png", "a/b.png", "a-b/c", "Z", "é ü/猫.txt", ".hidden", ".DS_Store", "x.tmp", "kept.tmp", "scratch/y"]
    for name in [*(f"data/folder/{name}" for name in names), "data/lines.txt"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(f"{name}\r\n".encode())
    Path("data/.dvcignore").write_text("!kept.tmp\n")
    Path("data/folder/empty").mkdir()
    paths = ["data/folder", "data/lines.txt"]
    ours = [dvc_hash(path) for path in paths]
    with Repo() as repo:
        repo.add(paths)
    recorded = [yaml.safe_load(Path(f"{path}.dvc").read_bytes())["outs"][0] for path in paths]
    assert ours == [each["md5"] for each in recorded]
    assert recorded[0]["nfiles"] == 7


def test_local_work_imports_neither_dvc_nor_boto3():
    script = (
        "import sys; from pathlib import Path; from gust_train.platform.hashes import dvc_hash;"
        "from gust_train.steps.workspace.layout import init; from gust_train.steps.copying import copy;"
        "init('w'); copy(Path('w/dvc.yaml'), Path('copy')); dvc_hash('w');"
        "assert not {'dvc', 'boto3', 'botocore', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
