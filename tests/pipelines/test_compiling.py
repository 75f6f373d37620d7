import subprocess
import sys
from pathlib import Path

import pytest
import yaml

GPU = "nvidia.com/gpu"


@pytest.fixture
def compiled(run):
    """Each task by its name, with its container and its pod's settings."""

    def compiled(*options):
        run("pipeline", "compile", "--out", "pipeline.yaml", *options)
        pipeline, platform = yaml.safe_load_all(Path("pipeline.yaml").read_bytes())
        graphs = [each["dag"] for each in (pipeline["root"], *pipeline["components"].values()) if "dag" in each]
        tasks = {}
        for name, task in (item for graph in graphs for item in graph["tasks"].items()):
            if label := pipeline["components"][task["componentRef"]["name"]].get("executorLabel"):
                pod = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"][label]
                tasks[name] = task | pod | pipeline["deploymentSpec"]["executors"][label]["container"]
        return tasks

    return compiled


def gpus_of(tasks):
    asked = {name: task["resources"].get("accelerator") for name, task in tasks.items()}
    assert {each["resourceType"] for each in asked.values() if each} <= {GPU}
    return {name: int(each["resourceCount"]) for name, each in asked.items() if each}


def secrets_of(task):
    return {each["secretName"] for each in task["secretAsEnv"]}


@pytest.mark.parametrize(
    ("pipeline", "on_cpus", "on_gpus"),
    [
        ("from-scratch", {"plan-from-scratch", "synthesize"}, {"pretrain", "evaluate"}),
        ("new-prints", {"plan-new-prints", "segment"}, {"evaluate"}),
    ],
)
def test_only_steps_that_run_a_network_go_to_the_a100_pool(compiled, monkeypatch, pipeline, on_cpus, on_gpus):
    for name in ("AWS_SECRET_ACCESS_KEY", "MLFLOW_TRACKING_PASSWORD", "GUST_KFP_TOKEN"):
        monkeypatch.setenv(name, "hunter2")
    tasks = compiled(pipeline)
    assert tasks.keys() == on_cpus | on_gpus | {"sweep", "promote", "summarize"}
    assert gpus_of(tasks) == dict.fromkeys(on_gpus, 1)
    for name, task in tasks.items():
        if name in on_gpus:
            assert task["nodeSelector"]["labels"] == {"gust/pool": "a100"}
            assert task["tolerations"] == [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}]
        else:
            assert not task.keys() & {"nodeSelector", "tolerations"}
        assert task["image"] == ("gust:cuda" if name in on_gpus else "gust:cpu")
        assert {f"resource{kind}{end}" for kind in ("Cpu", "Memory") for end in ("Request", "Limit")} <= {
            *task["resources"]
        }
        assert [(each["mountPath"], each["medium"]) for each in task["emptyDirMounts"]] == [("/dev/shm", "Memory")]
        assert task["securityContext"]["runAsNonRoot"] and task["retryPolicy"]["maxRetryCount"] == 2
        assert ("gust-ray" in secrets_of(task)) == (name == "sweep")
        assert ("gust-git" in secrets_of(task)) == (name in ("plan-new-prints", "segment"))
    text = Path("pipeline.yaml").read_text(encoding="utf-8")
    assert "hunter2" not in text and "pip install" not in text


def test_pools_and_images_are_settings(compiled):
    pool = ("--selector", "pool=big", "--selector", "example.org/zone=b", "--toleration", "team=lab:NoExecute")
    tasks = compiled("--gpus", 8, "--no-ray", "--image", "r.example.org/g:1", "--cpu-image", "r.example.org/c:1", *pool)
    assert gpus_of(tasks) == {"pretrain": 8, "sweep": 1, "evaluate": 1}
    assert tasks["sweep"]["nodeSelector"]["labels"] == {"pool": "big", "example.org/zone": "b"}
    assert tasks["sweep"]["tolerations"] == [
        {"key": "team", "operator": "Equal", "value": "lab", "effect": "NoExecute"}
    ]
    assert "gust-ray" not in secrets_of(tasks["sweep"])
    assert (tasks["pretrain"]["image"], tasks["synthesize"]["image"]) == ("r.example.org/g:1", "r.example.org/c:1")

    for tasks in (compiled("--gpus", 0), compiled("--selector", "", "--toleration", "")):
        assert not any(task.keys() & {"nodeSelector", "tolerations"} for task in tasks.values())
    tasks = compiled("new-prints", "--gpus", 0)
    assert gpus_of(tasks) == {} and {task["image"] for task in tasks.values()} == {"gust:cpu"}


def test_only_pure_steps_are_cached_and_under_the_hash_of_the_images_code(compiled):
    def cached(tasks):
        return {name for name, task in tasks.items() if task["cachingOptions"].get("enableCache")}

    tasks = compiled()
    assert cached(tasks) == {"synthesize", "pretrain"}
    for name in cached(tasks):
        source = tasks[name]["inputs"]["parameters"]["code"]["taskOutputParameter"]
        assert source == {"producerTask": "plan-from-scratch", "outputParameterKey": "code"}
    assert cached(compiled("new-prints")) == cached(compiled("--again")) == set()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["everything"], "Use from-scratch or new-prints"),
        (["--profile", "huge"], "smoke, laptop"),
        (["from-scratch", "--revision", "main"], "takes no inputs"),
        (["--repo", "https://me:hunter2@git.example.org/lab"], "credentials"),
        (["--remote", "s3://me:hunter2@bucket"], "password"),
        (["--revision", "{{workflow.name}}"], "placeholder"),
        (["--selector", "a100"], "KEY=VALUE"),
        (["--toleration", "gpu:Never"], "EFFECT"),
        (["--image", "my image"], "--image"),
        (["--gpus", "-1"], "--gpus"),
        (["--out", "pipeline.txt"], ".yaml"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(run, options, said):
    message = run("pipeline", "compile", "--out", "pipeline.yaml", *options, status=2)
    assert said in message and "hunter2" not in message
    assert list(Path().iterdir()) == []


def test_compiling_needs_neither_torch_nor_mlflow():
    check = "import sys, gust_train.pipelines.submitting; print({'torch', 'mlflow', 'ray', 'dvc'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
