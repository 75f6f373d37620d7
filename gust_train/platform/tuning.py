"""A race on Ray Tune. Tune places the trials and retries them, and a scheduler holds them to the race's rules."""

from collections.abc import Callable
from typing import NamedTuple

import ray
from ray import cloudpickle

from gust_train.evaluation.race import Race, Trial
from gust_train.platform.cluster import ON_HEAD, Cluster
from gust_train.platform.relay import Relay

TrialFunction = Callable[[Trial, int], list[float] | None]
"""Trains a trial for the fold of this number, and returns what `Race.add` takes."""


class Scored(NamedTuple):
    trial: Trial
    scores: list[float] | None


def run_race(
    cluster: Cluster, relay: Relay, race: Race, function: TrialFunction, meanwhile: Callable[[], None]
) -> None:
    """Continue the race to its end. Each result is told to the relay as `Scored`."""
    call = ray.remote(**ON_HEAD, max_retries=0)(_control).remote(cluster, relay, race, cloudpickle.dumps(function))
    try:
        cluster.result(call, meanwhile)
    except KeyboardInterrupt:
        # The trials' actors die with the process that owns them.
        ray.cancel(call, force=True)
        raise


def _control(cluster: Cluster, relay: Relay, race: Race, function: bytes) -> None:
    # Tune takes seconds to import, and the driver has no use for it.
    from gust_train.platform.scheduler import control

    control(cluster, relay, race, function)
