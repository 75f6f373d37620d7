"""What the timings were taken on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil
import torch

from gust_train.cores import available_cores
from gust_train.devices import choose_device, has_fast_bfloat16

_LIBRARIES = ("torch", "numpy", "scipy", "numba")


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text(encoding="utf-8")) if listing.exists() else None
    return named[1] if named else platform.machine()


def description() -> str:
    device = choose_device()
    place = torch.cuda.get_device_name(device) if device.type == "cuda" else f"the {device.type.upper()}"
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    limits = [f"`{name}={value}`" for name, value in os.environ.items() if name.endswith("_NUM_THREADS")]
    return (
        f"{available_cores()} cores of {processor()}, {psutil.virtual_memory().total / 1e9:.0f} GB, "
        f"{platform.system()}, with a load of {psutil.getloadavg()[0]:.1f} at the start. Networks run on {place} in "
        f"{'bfloat16' if has_fast_bfloat16(device) else 'float32'}. Python {platform.python_version()}, {libraries}."
    ) + (f" Threads are limited by {', '.join(limits)}." if limits else "")
