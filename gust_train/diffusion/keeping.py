"""Keeping the stages of a long fit, so that one that is killed loses only the last."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from gust_train.diffusion.run import Run


@dataclass(frozen=True)
class Keeper:
    """Without a run it keeps nothing. A stage's name has to tell it from every other stage of the run."""

    run: Run | None = None
    prefix: str = "stage"

    def __call__(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        if self.run is None:
            return compute()
        return self.run.once(f"{self.prefix}-{name}", lambda: {"value": compute()})["value"]

    def within(self, name: str) -> "Keeper":
        return replace(self, prefix=f"{self.prefix}-{name}")


FORGETFUL = Keeper()
