"""`model.json`: all that is known of a model besides its weights."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt

from gust_train.geometry.cellset import MOST_MM

FORMAT = 1
MOST_FACTOR, MOST_RESOLUTION = 15, 1024
LEAST_DESIGNS = 5
"""With fewer, designs that are held out say too little to verify a model."""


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


class Estimate(Record):
    value: float
    error: float
    """The standard error over designs."""


class Verification(Record):
    """How models trained in the same way did on designs that were kept from them."""

    folds: PositiveInt
    designs: PositiveInt
    cells: PositiveInt
    distance: Estimate
    crps: Estimate
    """Over the design's nominal stiffness."""
    below: Estimate
    """The share of true cells under the widened 90% interval, where 5% is right."""
    above: Estimate


class Calibration(Record):
    """What turns a model's samples into intervals that hold."""

    errors: dict[str, NonNegativeFloat]
    """The model's own error in each property, as a standard deviation over that of its samples."""
    thinnest_strut: int = Field(ge=0, le=MOST_RESOLUTION)
    """In pixels, among the designs that were printed."""
    narrowest_gap: int = Field(ge=0, le=MOST_RESOLUTION)
    shared: float | None = Field(ge=0, le=1)
    """The share of variance that a block or build has in common; None where the data cannot tell."""
    verification: Verification | None
    held_out: bytes = Field(default=b"", exclude=True, repr=False)
    """The out-of-fold predictions, packed. They are stored in a file of their own."""


class LayoutFit(Record):
    """How a network that was trained on tiles reads a free layout."""

    factor: int = Field(ge=1, le=MOST_FACTOR)
    """The layout's pixels along the side of one of the network's."""
    ends: bool
    """Whether void lay beyond the layouts' borders, as it is then taken to for a new one."""


class ModelCard(Record):
    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    kind: str
    resolution: int = Field(ge=8, le=MOST_RESOLUTION)
    periodic: bool = True
    layout: LayoutFit | None = None
    cell_mm: float | None = Field(default=None, gt=0, le=MOST_MM)
    process: ProcessName | None = None
    data: TrainingData | None = None
    """None for a prior that was trained on fresh simulated cells."""
    parent: str | None = None
    """The version of the model that this one was fine-tuned from."""
    inherited_designs: list[str] = []
    """The hashes of designs whose cells its ancestors were trained on."""
    calibration: Calibration | None = None
    architecture: dict[str, Any] = {}
    sampler: dict[str, Any] = {}
    training: dict[str, Any] = {}

    def seen_designs(self) -> set[str]:
        return {*self.inherited_designs, *(self.data.designs if self.data else ())}

    @property
    def verification(self) -> Verification | None:
        return self.calibration.verification if self.calibration else None

    def out_of_fold_scores(self) -> dict[str, float]:
        """As runs and versions are labelled with them. Empty for an unverified model."""
        if not (checked := self.verification):
            return {}
        names = ("crps", "distance", "below", "above")
        scores = {f"out_of_fold_{name}": getattr(checked, name).value for name in names}
        return scores | {"out_of_fold_crps_error": checked.crps.error}

    def standing(self) -> str:
        """How far the intervals can be trusted, in words, and what to do if they are unverified."""
        if checked := self.verification:
            below, above = (f"{tail.value:.1%} ± {tail.error:.1%}" for tail in (checked.below, checked.above))
            return (
                f"On {checked.designs} designs kept out of training in turn, {below} of true cells fell below the 90% "
                f"interval of stiffness and {above} above it; the aim is 5% on each side."
            )
        if not self.periodic:
            return "This model was trained on tiles of a free layout, so no intervals of stiffness were verified."
        if self.calibration is None or self.data is None:
            return "This model is unverified: it has not been fine-tuned, so do not size a part by it."
        missing = LEAST_DESIGNS - len(set(self.data.designs) - set(self.inherited_designs))
        fix = f"Print {missing} more block{'s' * (missing > 1)}, each of a new design, and train again"
        return (
            "This model is unverified, so its intervals are widened by a cautious default. "
            f"{fix if missing > 0 else 'Train again without --folds 0'}."
        )
