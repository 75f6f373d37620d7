"""What a stage is given."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from gust_train.outputs import replacing_file
from gust_train.platform.cluster import Compute
from gust_train.platform.parameters import Parameters, Places
from gust_train.progress import Progress


@dataclass(frozen=True)
class Context:
    parameters: Parameters
    key: str
    """Empty for a stage that serves all processes."""
    device: str | None
    compute: Compute
    progress: Progress

    @property
    def places(self) -> Places:
        return Places(self.key)

    def write_metrics(self, stage: str, metrics: Mapping[str, object]) -> None:
        with replacing_file(self.places.results / f"{stage}.json") as draft:
            draft.write_text(json.dumps(metrics, indent=1) + "\n", encoding="utf-8")
