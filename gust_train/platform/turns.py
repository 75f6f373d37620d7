"""Taking turns at changing one registered model. MLflow has no transactions and no locks of its own."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

ABANDONED_SECONDS = 60.0
"""A claim that is not renewed for this long belongs to a process that was killed."""
_PREFIX, _PAUSE_SECONDS = "gust.turn.", 0.3


@contextmanager
def turn(client: MlflowClient, name: str) -> Iterator[None]:
    """Each contender sets a tag and then looks for others'. Of two that overlap, one must see the other's."""
    claim, ended = _Claim(client, name), threading.Event()

    def keep_renewing() -> None:
        while not ended.wait(ABANDONED_SECONDS / 6):
            with suppress(MlflowException):
                claim.renew()

    renewing = threading.Thread(target=keep_renewing, daemon=True)
    try:
        claim.wait()
        renewing.start()
        yield
    finally:
        ended.set()
        if renewing.is_alive():
            renewing.join()
        claim.remove(claim.key)


class _Claim:
    def __init__(self, client: MlflowClient, name: str) -> None:
        self.client, self.name, self.key = client, name, _PREFIX + uuid.uuid4().hex
        self._first_seen: dict[tuple[str, str], float] = {}

    def wait(self) -> None:
        """The contender with the least key keeps its tag and the others withdraw theirs, so that one gets through."""
        while True:
            self.renew()
            if not (rivals := self._rivals()):
                return
            time.sleep(_PAUSE_SECONDS)
            if min(rivals) < self.key:
                self.remove(self.key)
                while any(rival < self.key for rival in self._rivals()):
                    time.sleep(_PAUSE_SECONDS)

    def renew(self) -> None:
        self.client.set_registered_model_tag(self.name, self.key, f"GUST is at work here ({time.time():.3f})")

    def remove(self, key: str) -> None:
        """A tag that stays behind only makes the next contender wait."""
        with suppress(MlflowException):
            self.client.delete_registered_model_tag(self.name, key)

    def _rivals(self) -> list[str]:
        tags = self.client.get_registered_model(self.name).tags
        rivals = [key for key in tags if key.startswith(_PREFIX) and key != self.key]
        for key in rivals:
            # Timed here, since the clocks of two machines need not agree.
            if time.monotonic() - self._first_seen.setdefault((key, tags[key]), time.monotonic()) > ABANDONED_SECONDS:
                self.remove(key)
        return rivals
