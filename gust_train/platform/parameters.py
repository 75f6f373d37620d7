"""A workspace's `params.yaml`, checked, and where the workspace keeps each process's files."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    ValidationError,
    model_validator,
)

from gust_train.errors import InputError
from gust_train.geometry.files.limits import MAX_COMPARED_CELLS
from gust_train.mechanics.material import Material
from gust_train.synthesis.yaml_file import read_yaml

PARAMS = "params.yaml"
DESIGNS, BLOCKS, PRIOR, RESULTS = Path("data/designs.npz"), Path("data/blocks"), Path("models/prior"), Path("results")
PRINTED = BLOCKS / "designs.npz"


def _inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts or not PurePosixPath(path).parts:
        raise ValueError("give a path inside the workspace")
    return path


Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]*$", max_length=100)]
"""It names a process's files and stages. Nothing else that a user writes reaches a shell."""
_Name = Annotated[str, StringConstraints(pattern=r"\S")]
_Seed = Annotated[int, Field(ge=0, lt=2**32)]


class _Section(BaseModel):
    """Every stage reads the whole file, so what is checked here stops the first one, and not one hours later."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_known(cls, given: Any) -> Any:
        keys = ", ".join(cls.model_fields)
        if isinstance(given, dict) and (unknown := [key for key in given if key not in cls.model_fields]):
            raise ValueError(f"unknown key '{unknown[0]}', where the keys are {keys}")
        if not isinstance(given, dict | cls):
            raise ValueError(f"needs keys with values, which are {keys}")
        return given


class Designs(_Section):
    count: int = 15
    resolution: int = 64
    cell_mm: float = 5.0
    seed: _Seed = 0


class Plate(_Section):
    grid: int | None = None
    frame_mm: float | None = None
    thickness_mm: float | None = None
    copies: int = 2
    plate_mm: str = "200x200"
    gap_mm: float = 3.0
    min_feature_mm: float = 0.4
    choose: int | None = None
    seed: _Seed = 0


class Simulation(_Section):
    process: str | dict[str, Any]
    blocks: int = Field(2, ge=1)
    seed: _Seed = 0


class Segment(_Section):
    designs: Annotated[str, AfterValidator(_inside)]
    grid: int | None = None
    cell_mm: float | None = None
    thickness_mm: float | None = None
    resolution: int | None = None
    all_cells: bool | None = None
    max_wall: float | None = None
    max_blur: float | None = None
    linear: bool | None = None
    solid: str | None = None


class Process(_Section):
    printer: _Name
    resin: _Name
    setting: _Name = "default"


class Split(_Section):
    test_designs: int = Field(3, ge=0)


class _Training(_Section):
    batch: PositiveInt | None = None
    resolution: PositiveInt | None = None
    seed: _Seed = 0


class Pretrain(_Training):
    start: Literal["prior", "scratch"] = "prior"
    recipe: str = "default"
    steps: int | None = Field(0, ge=0)
    learning_rate: PositiveFloat | None = None


class Sweep(_Training):
    trials: PositiveInt | None = None
    freezes: tuple[str, ...] = ()
    learning_rates: tuple[PositiveFloat, ...] = ()
    steps: PositiveInt | None = None
    folds: int = Field(3, ge=0)


class Evaluate(_Section):
    samples: int = Field(256, ge=2, le=MAX_COMPARED_CELLS)
    youngs: float = 1.0
    poisson: float = 0.3
    plane: str = "stress"
    seed: _Seed = 0

    @model_validator(mode="after")
    def _check_material(self) -> Self:
        Material(self.youngs, self.poisson, self.plane)
        return self


class Parameters(_Section):
    designs: Designs
    plate: Plate
    simulate: dict[Key, Simulation]
    segment: dict[Key, Segment]
    processes: dict[Key, Process]
    split: Split
    pretrain: Pretrain
    sweep: Sweep
    evaluate: Evaluate

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if PRIOR.name in self.processes:
            raise ValueError(f"processes: the key '{PRIOR.name}' is taken by {PRIOR}")
        keys_of: dict[Process, str] = {}
        for key, process in self.processes.items():
            if keys_of.setdefault(process, key) != key:
                raise ValueError(f"processes: {keys_of[process]} and {key} have the same printer, resin and setting")
        return self


def read_parameters(workspace: Path) -> Parameters:
    file = workspace / PARAMS
    if not file.is_file():
        raise InputError(f"{workspace.resolve()} has no {PARAMS}. Go to a workspace, or make one with `gust init`.")
    try:
        return Parameters.model_validate(read_yaml(file))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"{part}: " for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ").removesuffix(".")
        raise InputError(f"{file}: {place}{cause}. Correct it there.") from None


@dataclass(frozen=True)
class Places:
    """One process's files, from the workspace's root. `dvc.yaml` names the same."""

    key: str

    @property
    def simulated(self) -> Path:
        return Path("data/simulated", f"{self.key}.npz")

    @property
    def photos(self) -> Path:
        return Path("data/photos", self.key)

    @property
    def cells(self) -> Path:
        return Path("data/cells", f"{self.key}.npz")

    @property
    def training(self) -> Path:
        return Path("data/training", f"{self.key}.npz")

    @property
    def model(self) -> Path:
        return Path("models", self.key)

    @property
    def report(self) -> Path:
        return Path("reports", self.key)

    @property
    def results(self) -> Path:
        return RESULTS / self.key
