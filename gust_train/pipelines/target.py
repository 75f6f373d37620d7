"""Where a graph is to run: on a cluster, or without one on this machine."""

from dataclasses import dataclass
from typing import Any

from kfp import dsl

from gust_train.pipelines.cluster import Cluster
from gust_train.pipelines.placement import RETRIES, Needs, place

_CPUS_PER_GPU, _GIGABYTES_PER_GPU = 4, 16


@dataclass(frozen=True)
class Target:
    cluster: Cluster | None
    run: str = dsl.PIPELINE_JOB_ID_PLACEHOLDER

    @property
    def retries(self) -> int:
        """On this machine a retry would outlive Ctrl-C, and the same command resumes anyway."""
        return RETRIES if self.cluster else 0

    @property
    def ray(self) -> bool:
        return bool(self.cluster and self.cluster.ray)

    @property
    def parallel(self) -> int:
        return self.cluster.parallel if self.cluster else 1

    def placed(self, task: Any, needs: Needs, *, cached: bool = False) -> Any:
        """Only a task whose inputs settle its outputs, and whose outputs are all that it does, may be `cached`."""
        task.set_caching_options(cached)
        if self.cluster:
            place(task, needs, self.cluster)
        return task

    def for_networks(self, *, all_gpus: bool = False) -> Needs:
        gpus = self.cluster.gpus if self.cluster else 0
        count = gpus if all_gpus else min(gpus, 1)
        return Needs(_CPUS_PER_GPU * count, _GIGABYTES_PER_GPU * count, count) if count else Needs(4, 8)

    def for_sweep(self) -> Needs:
        """The driver of a sweep on Ray only waits."""
        return Needs(2, 8, ray=True) if self.ray else self.for_networks()
