import pytest
import torch

from gust_train.devices import choose_device, has_fast_bfloat16, mixed_precision
from gust_train.errors import InputError


def pretend(monkeypatch, accelerator):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: accelerator and torch.device(accelerator))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)


@pytest.mark.parametrize(
    ("accelerator", "name", "expected"),
    [
        (None, None, "cpu"),
        ("cuda", None, "cuda"),
        ("mps", None, "mps"),
        ("cuda", "cpu", "cpu"),
        ("cuda", "cuda:1", "cuda:1"),
    ],
)
def test_the_named_device_or_else_the_best(monkeypatch, accelerator, name, expected):
    pretend(monkeypatch, accelerator)
    assert choose_device(name) == torch.device(expected)


@pytest.mark.parametrize(
    ("accelerator", "name", "offered"),
    [(None, "cuda", "cpu"), (None, "", "cpu"), ("cuda", "cuda:2", "cpu, cuda, cuda:0, cuda:1")],
)
def test_an_absent_device_is_refused_with_those_present(monkeypatch, accelerator, name, offered):
    pretend(monkeypatch, accelerator)
    with pytest.raises(InputError, match=rf"no device '{name}'.*--device as one of: {offered}\.$"):
        choose_device(name)


def test_a_cpu_computes_in_float32():
    with mixed_precision(torch.device("cpu")):
        assert (torch.eye(2) @ torch.eye(2)).dtype == torch.float32


def test_torch_gets_no_more_threads_than_a_container_allows(monkeypatch, two_threads):
    monkeypatch.setattr("gust_train.devices.available_cores", lambda: 1)
    choose_device()
    assert torch.get_num_threads() == 1


def test_emulated_bfloat16_does_not_count(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    assert not has_fast_bfloat16(torch.device("cuda"))
    assert not has_fast_bfloat16(torch.device("mps"))
