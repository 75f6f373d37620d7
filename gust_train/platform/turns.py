"""Taking turns at changing one registered model. MLflow has no transactions and no locks of its own."""

import random
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

ABANDONED_SECONDS = 60.0
"""A turn is a few small requests. One that lasts this long belongs to a process that was killed."""
_PREFIX = "gust.turn."


@contextmanager
def turn(client: MlflowClient, name: str) -> Iterator[None]:
    """Each contender sets a tag and then looks for others'. Of two that overlap, one must see the other's."""
    first_seen: dict[str, float] = {}
    while True:
        own = _PREFIX + uuid.uuid4().hex
        try:
            client.set_registered_model_tag(name, own, "GUST is changing this model")
            others = [key for key in client.get_registered_model(name).tags if key.startswith(_PREFIX) and key != own]
            if not others:
                yield
                return
        finally:
            _remove(client, name, own)
        for key in others:
            # Timed here, since the clocks of two machines need not agree.
            if time.monotonic() - first_seen.setdefault(key, time.monotonic()) > ABANDONED_SECONDS:
                _remove(client, name, key)
        time.sleep(random.SystemRandom().uniform(0.05, 1.0))


def _remove(client: MlflowClient, name: str, key: str) -> None:
    """A tag that stays behind only makes the next contender wait."""
    with suppress(MlflowException):
        client.delete_registered_model_tag(name, key)
