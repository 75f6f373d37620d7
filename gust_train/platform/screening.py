"""The designs of a large library, spread over Ray."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from gust_train.fitting.loading import load_model
from gust_train.geometry.cellset import CellSet
from gust_train.models.folder import CARD, WEIGHTS, tensor_bytes
from gust_train.models.model import Model
from gust_train.platform.cluster import Cluster
from gust_train.progress import Progress, silent
from gust_train.robust.uncertainty import Question, Uncertainty, uncertainties

# Enough to outweigh opening the model, and little to lose with a node.
_SAMPLES_PER_TASK, _MOST_DESIGNS_PER_TASK = 2000, 8


@dataclass(frozen=True)
class _Screen:
    """The model travels as its files, which open on any device."""

    files: dict[str, bytes]
    question: Question
    device: str

    def __call__(self, designs: CellSet) -> list[Uncertainty]:
        with tempfile.TemporaryDirectory() as folder:
            for name, contents in self.files.items():
                Path(folder, name).write_bytes(contents)
            model = load_model(folder, device=self.device)
        return list(uncertainties(model, designs, self.question))


def screen(
    cluster: Cluster, model: Model, groups: Sequence[CellSet], question: Question, progress: Progress = silent
) -> Iterator[Uncertainty]:
    """What `uncertainties` gives for each group in turn. No design's result depends on the others."""
    files = {CARD: model.card.model_dump_json().encode(), WEIGHTS: tensor_bytes(model.tensors())}
    size = min(max(_SAMPLES_PER_TASK // question.samples, 1), _MOST_DESIGNS_PER_TASK)
    batches = (
        designs.select(np.arange(first, min(first + size, len(designs.nominal))))
        for designs in map(CellSet.designs_only, groups)
        for first in range(0, len(designs.nominal), size)
    )
    total = question.samples * sum(len(group.nominal) for group in groups)
    results = chain.from_iterable(cluster.map(_Screen(files, question, cluster.device), batches))
    for done, result in enumerate(results, 1):
        progress("Sampling", done * question.samples, total)
        yield result
