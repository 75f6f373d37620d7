"""Where the work runs, and in which precision."""

import torch

from gust_train.errors import InputError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the best one present."""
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
    """Without instructions of its own, bfloat16 is emulated and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))
