from pathlib import Path

import pytest
from dvc.repo import Repo

from gust_train.errors import InputError
from gust_train.platform.parameters import Process, read_parameters
from gust_train.steps.workspace.layout import init
from gust_train.steps.workspace.stages import run_stage

ROOT = Path(__file__).resolve().parents[2]
NAMES = [
    "$(touch a); `touch b` \"' ${designs.count} \\${x}",
    "no",
    "0.050",
    "--help",
    "a: [b] # c",
    "猫 😀\n\t\u2028\x85",
]


def contents(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and ".git" not in file.parts)
    return {file: file.read_bytes() for file in files}


def test_the_checkout_is_the_example_workspace():
    """After a change to the template, delete the checkout's file and run `gust init --example` there."""
    init(example=True)
    for name in ("dvc.yaml", "params.yaml", ".dvc/config", ".dvc/.gitignore", ".dvcignore"):
        assert (ROOT / name).read_text() == Path(name).read_text()


def test_names_stay_text_and_out_of_commands():
    keys = [init(printer=name, resin=name, setting=name).key for name in NAMES]
    keys.append(init(printer="猫", resin="犬").key)
    assert len(set(keys)) == len(keys)
    processes = read_parameters(Path()).processes
    with Repo() as repo:
        commands = {stage.name: stage.cmd for stage in repo.index.stages}
        as_dvc_reads = repo.params.show()[""]["data"]["params.yaml"]["data"]["processes"]
        assert (repo.config["core"]["analytics"], repo.config["core"]["check_update"]) == (False, False)
    for key, name in zip(keys, NAMES, strict=False):
        assert processes[key] == Process(printer=name, resin=name, setting=name) == Process(**as_dvc_reads[key])
        assert commands[f"sweep@{key}"] == f'gust stage sweep "{key}"'


def test_init_again_adds_a_process_and_keeps_the_rest():
    Path(".gitignore").write_text("mine")
    assert init(printer="Form 3L", resin="Grey", remote="s3://lab/a #b").key == "form-3l-grey"
    edited = Path("params.yaml").read_text().replace("  ", "    ").replace("\nprocesses:\n", "\nprocesses: # Ours\n")
    Path("params.yaml").write_text(edited)
    before = contents(".")
    assert init(printer="Form 3L", resin="Grey").written == []
    assert init(printer="Form 3L", resin="grey").key == "form-3l-grey-2"
    lines = iter(Path("params.yaml").read_text().splitlines())
    assert all(line in lines for line in edited.splitlines())
    assert set(read_parameters(Path()).segment) == {"form-3l-grey", "form-3l-grey-2"}
    assert contents(".") | {Path("params.yaml"): edited.encode()} == before
    assert Path(".gitignore").read_text().startswith("mine\n")
    with Repo() as repo:
        assert repo.config["remote"]["storage"]["url"] == "s3://lab/a #b"


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"dvc.yaml": "stages: {}"}, {}, "belongs to another project"),
        ({"params.yaml": "rate: 1"}, {}, "params.yaml: unknown key 'rate'"),
        ({".dvc/config": ""}, {"remote": "s3://lab"}, "dvc remote add"),
        ({}, {"printer": "P"}, "--resin is missing"),
        ({}, {"remote": "https://me:secret@lab/dvc"}, "^(?!.*secret).*holds credentials"),
        ({}, {"folder": "s3://lab/workspace"}, "--remote"),
        ({"file": ""}, {"folder": "file"}, "is a file"),
    ],
)
def test_a_refusal_writes_nothing(files, options, message):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    before = contents(".")
    with pytest.raises(InputError, match=message):
        init(**options)
    assert contents(".") == before
    assert not Path(".git").exists()


@pytest.mark.parametrize(
    ("sections", "stage", "message"),
    [
        ({}, ("design", None), "no stage 'design'"),
        ({}, ("segment", "other"), "takes a key under 'segment' in params.yaml: simulated-resin"),
        ({"sweep": {"step": 1}}, ("designs", None), "sweep: unknown key 'step', where the keys are .*steps"),
        ({"evaluate": {"poisson": 0.7}}, ("designs", None), "evaluate: Poisson's ratio is 0.7"),
        ({"evaluate": {"samples": 10**6}}, ("designs", None), "evaluate: samples: .*5000"),
        ({"designs": {"count": "many"}}, ("designs", None), "designs: count: .*integer"),
        ({"processes": {"a b": {"printer": "P", "resin": "R"}}}, ("designs", None), "processes: a b: .*pattern"),
        ({"processes": {"prior": {"printer": "P", "resin": "R"}}}, ("designs", None), "'prior' is taken"),
        ({"processes": {key: {"printer": "P", "resin": "R"} for key in "ab"}}, ("designs", None), "a and b have"),
        ({"simulate": {"a": {"process": "mine.yaml"}}}, ("synthesize", "a"), "write the process's steps"),
        ({"pretrain": {"start": "scratch", "steps": 0}}, ("pretrain", None), "0 steps serve only"),
    ],
)
def test_mistakes_in_the_parameters_are_named(sections, stage, message, change_parameters):
    init(example=True)
    change_parameters(".", **sections)
    with pytest.raises(InputError, match=message):
        run_stage(*stage)
