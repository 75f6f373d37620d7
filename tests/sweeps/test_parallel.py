import psutil
import pytest
import torch

import gust_train as gust
from gust_train import devices
from gust_train.diffusion import training
from gust_train.errors import InputError


def ranks():
    return [child for child in psutil.Process().children() if "follow()" in " ".join(child.cmdline())]


@pytest.fixture
def pretrain(tiny_recipe, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)

    def pretrain(**job):
        return gust.pretrain(recipe=tiny_recipe, resolution=32, job=gust.Job(steps=6, batch=5, **job))

    return pretrain


def distance(first, second):
    return torch.cat([(first.tensors()[name] - value).flatten() for name, value in second.tensors().items()]).norm()


def test_two_processes_train_what_one_does_also_after_one_of_them_dies(pretrain, tmp_path):
    def kill_other(task, done, total):
        if done == 3:
            (other,) = ranks()
            other.kill()

    with pytest.raises(OSError, match="resumes from the checkpoint"):
        pretrain(processes=2, workspace=tmp_path, progress=kill_other)
    steps = []
    shared = pretrain(processes=2, workspace=tmp_path, progress=lambda task, done, total: steps.append(done))
    assert steps == [4, 5, 6]
    assert not ranks()
    alone = pretrain()
    assert distance(shared, alone) < 1e-3 * distance(pretrain(learning_rate=1e-9), alone)


def test_every_gpu_is_used_unless_one_is_named(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 3)
    assert list(map(str, devices.devices_for(None, None))) == ["cuda:0", "cuda:1", "cuda:2"]
    assert list(map(str, devices.devices_for("cuda:1", None))) == ["cuda:1"]
    assert list(map(str, devices.devices_for("cpu", None))) == ["cpu"]
    with pytest.raises(InputError, match="at most 3"):
        devices.devices_for(None, 4)
