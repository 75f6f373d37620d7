"""What may be said about the cluster that a pipeline is compiled for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gust_train.components import CPU_IMAGE, CUDA_IMAGE
from gust_train.errors import InputError

SELECTOR, TOLERATION = "gust/pool=a100", "nvidia.com/gpu:NoSchedule"
SERVICE_ACCOUNT = "gust-pipeline"

_KEY, _VALUE = r"(?P<key>(?:[a-z0-9.-]+/)?[A-Za-z0-9][\w.-]*)", r"(?P<value>[\w.-]*)"
_LABEL = re.compile(f"{_KEY}={_VALUE}", re.ASCII)
_TAINT = re.compile(f"{_KEY}(?:={_VALUE})?(?::(?P<effect>NoSchedule|PreferNoSchedule|NoExecute))?", re.ASCII)
_IMAGE = re.compile(r"[a-z0-9][\w.:/-]*(@sha256:[0-9a-f]{64})?", re.ASCII)


@dataclass(frozen=True)
class Cluster:
    """The defaults fit the `a100` overlay."""

    image: str | None = None
    """For every step, unless `cpu_image` is given too."""
    cpu_image: str | None = None
    gpus: int = 1
    """For pretraining; other GPU steps take one. With 0, no step asks for any."""
    selectors: Sequence[str] = (SELECTOR,)
    tolerations: Sequence[str] = (TOLERATION,)
    ray: bool = True
    """Whether sweeps run on the Ray cluster, or else inside their own pod."""
    parallel: int = 4
    """How many processes are learned at once."""

    def __post_init__(self) -> None:
        for option, image in (("--image", self.image), ("--cpu-image", self.cpu_image)):
            if image is not None and not _IMAGE.fullmatch(image):
                raise InputError(f"{option} is '{image}'. Give an image, such as registry.example.org/{CUDA_IMAGE}.")
        if self.gpus < 0:
            raise InputError(f"--gpus is {self.gpus}. Give the GPUs to pretrain on, or 0 for a cluster without any.")
        if self.parallel < 1:
            raise InputError(f"--parallel is {self.parallel}. Give 1 or more.")
        self.labels()
        self.taints()

    def image_for(self, gpus: int) -> str:
        return (self.image or CUDA_IMAGE) if gpus else (self.cpu_image or self.image or CPU_IMAGE)

    def labels(self) -> list[dict[str, str]]:
        return _parsed("--selector", self.selectors, _LABEL, f"KEY=VALUE, such as {SELECTOR}")

    def taints(self) -> list[dict[str, str]]:
        return _parsed("--toleration", self.tolerations, _TAINT, f"KEY[=VALUE][:EFFECT], such as {TOLERATION}")


def _parsed(option: str, texts: Sequence[str], pattern: re.Pattern[str], form: str) -> list[dict[str, str]]:
    """An empty text stands for none, so that a default can be switched off."""
    parts = []
    for text in filter(None, texts):
        if not (match := pattern.fullmatch(text)):
            raise InputError(f"{option} is '{text}'. Write {form}.")
        parts.append(match.groupdict(""))
    return parts


A100_POOLS = Cluster()
