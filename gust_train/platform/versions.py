"""A version in the registry, and what its tags say."""

from dataclasses import dataclass
from datetime import datetime

from gust_train.models.card import ProcessName
from gust_train.platform.names import CHAMPION, address

PASSED, FORCED, REFUSED = "passed", "forced", "refused"
CONTENTS_TAG = "gust.contents"
"""A hash of the model's files, by which one that is registered again is recognised."""


@dataclass(frozen=True)
class Version:
    process: ProcessName
    number: int
    registered: datetime
    aliases: tuple[str, ...]
    tags: dict[str, str]

    def __str__(self) -> str:
        """What a command takes as its MODEL."""
        return f"{address(self.process)}@{self.number}"

    @property
    def is_champion(self) -> bool:
        return CHAMPION in self.aliases

    @property
    def gate(self) -> str | None:
        """The latest of `PASSED`, `FORCED` and `REFUSED`; None if it has not been before the gate."""
        return self.tags.get("gate")
