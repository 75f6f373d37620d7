"""Where the work runs, and in which precision."""

import shutil
from importlib.util import find_spec

import torch

from gust_train.cores import available_cores
from gust_train.errors import InputError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the best one present."""
    # torch does not see a container's limit.
    if torch.get_num_threads() > available_cores():
        torch.set_num_threads(available_cores())
    best = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return best or torch.device("cpu")
    present = ["cpu"]
    if best is not None:
        present += [best.type, *(f"{best.type}:{index}" for index in range(torch.accelerator.device_count()))]
    if name not in present:
        raise InputError(f"--device: there is no device '{name}' here. Pass --device as one of: {', '.join(present)}.")
    return torch.device(name)


def devices_for(name: str | None, processes: int | None) -> list[torch.device]:
    """A device for each process of one training: by default every GPU, unless one device is named."""
    device = choose_device(name)
    if device.type == "cpu":
        return [device] * (processes or 1)
    present = [device]
    if device.type == "cuda" and device.index is None:
        present = [torch.device("cuda", index) for index in range(torch.accelerator.device_count())]
    if (processes or 0) > len(present):
        raise InputError(f"--processes is {processes}, and each needs a GPU of its own. Give at most {len(present)}.")
    return present[:processes]


def has_fast_bfloat16(device: torch.device) -> bool:
    """Older GPUs emulate it, slowly. CPUs run Winograd's convolution, which needs the precision of float32."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def can_compile(device: torch.device) -> bool:
    """Whether `torch.compile` has what it needs: Triton, a GPU that it knows, and a C compiler for its launchers."""
    tools = find_spec("triton") and (shutil.which("gcc") or shutil.which("clang"))
    return device.type == "cuda" and bool(tools) and torch.cuda.get_device_capability(device) >= (8, 0)


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))
