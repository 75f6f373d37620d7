"""`model.json`: all that is known of a model besides its weights."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ProcessName(Record):
    printer: str
    resin: str
    setting: str = "default"

    def __str__(self) -> str:
        return f"{self.printer} / {self.resin} / {self.setting}"


class TrainingData(Record):
    hash: str
    cells: int
    designs: list[str]
    """The hashes of the designs that have cells, at the model's resolution."""


class ModelCard(Record):
    format: int = FORMAT
    kind: str
    resolution: int = Field(ge=8, le=1024)
    periodic: bool = True
    cell_mm: float | None = None
    process: ProcessName | None = None
    data: TrainingData | None = None
    """None for a prior that was trained on fresh simulated cells."""
    parent: str | None = None
    """The version of the model that this one was fine-tuned from."""
    architecture: dict[str, Any] = {}
    sampler: dict[str, Any] = {}
    training: dict[str, Any] = {}
