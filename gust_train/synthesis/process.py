"""A simulated process: a random sequence of operators, named or read from YAML."""

import math
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from gust_train.errors import InputError
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.operators import MOST_DEFECTS, OPERATORS, Parameter
from gust_train.synthesis.subsets import apply_to
from gust_train.synthesis.yaml_file import read_yaml

NAMED_PROCESSES = {path.stem: path for path in sorted((Path(__file__).parent / "processes").glob("*.yaml"))}
_MOST_STEPS = 200
_LAWS = ({"mean", "std"}, {"low", "high"}, {"poisson"})


@dataclass(frozen=True)
class Step:
    """An operator with its parameters, or else `pick` of the `choices`, drawn with replacement."""

    operator: str | None
    values: dict[str, float | dict[str, float]]
    choices: tuple["Step", ...] = ()
    pick: int = 1
    chance: float = 1.0
    shared: float = 0.0

    @property
    def is_pointwise(self) -> bool:
        if self.operator is None:
            return all(choice.is_pointwise for choice in self.choices)
        return OPERATORS[self.operator].is_pointwise

    def apply(self, canvas: Canvas, draws: Draws, scale: float) -> Canvas:
        happens = draws.uniform("chance") < self.chance
        return apply_to(happens, canvas, draws, partial(self._happen, scale=scale))

    def _happen(self, canvas: Canvas, draws: Draws, scale: float) -> Canvas:
        if self.operator is not None:
            operator = OPERATORS[self.operator]
            values = {
                name: _drawn(self.values[name], draws.fork(name)).clamp(parameter.low, parameter.high)
                * (scale if parameter.is_length else 1)
                for name, parameter in operator.parameters.items()
            }
            return operator.function(canvas, draws, **values)
        for turn in range(self.pick):
            picked = (draws.uniform(f"pick {turn}") * len(self.choices)).long()
            for index, choice in enumerate(self.choices):
                own = draws.fork(f"{turn}.{index}", choice.shared)
                canvas = apply_to(picked == index, canvas, own, partial(choice.apply, scale=scale))
        return canvas


@dataclass(frozen=True)
class Process:
    """Lengths are in pixels of a cell `resolution` pixels wide; if that is None, in pixels of the designs."""

    steps: tuple[Step, ...]
    resolution: float | None = None

    def apply(self, canvas: Canvas, draws: Draws, scale: float) -> Canvas:
        """The windows alone: the margin is dropped once no step needs it."""
        last = max((index for index, step in enumerate(self.steps) if not step.is_pointwise), default=-1)
        for index, step in enumerate(self.steps):
            if index > last:
                canvas = canvas.cropped()
            elif index == last and step.operator is not None:
                canvas = replace(canvas, final=True)
            canvas = step.apply(canvas, draws.fork(index, step.shared), scale)
        return canvas.cropped()


def _drawn(law: float | dict[str, float], draws: Draws) -> Tensor:
    ones = torch.ones(len(draws.cell), device=draws.cell.keys.device)
    if not isinstance(law, dict):
        return law * ones
    if "mean" in law:
        return law["mean"] + law["std"] * draws.normal("value")
    if "low" in law:
        return law["low"] + (law["high"] - law["low"]) * draws.uniform("value")
    return draws.poisson("value", law["poisson"] * ones, MOST_DEFECTS)


def load_process(source: str | Path | dict[str, Any]) -> Process:
    """A shipped process by name, a YAML file, or the same contents as a dictionary."""
    if isinstance(source, dict):
        return _process(source, "The process")
    path = NAMED_PROCESSES.get(str(source), Path(source))
    if not path.is_file():
        raise InputError(
            f"{source}: no such process or file. Give a YAML file or one of: {', '.join(NAMED_PROCESSES)}."
        )
    return _process(read_yaml(path), str(path))


def _process(document: Any, where: str) -> Process:
    _check_keys(document, {"description", "resolution", "steps"}, where)
    resolution = document.get("resolution")
    return Process(
        _steps(document.get("steps"), f"{where}, steps", [0], repeats=1),
        None if resolution is None else _number(resolution, 8, 4096, f"{where}, resolution"),
    )


def _steps(entries: Any, where: str, work: list[int], repeats: int) -> tuple[Step, ...]:
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{where}: needs a list of steps, each on a line such as '- op: blur'.")
    work[0] += repeats * len(entries)
    if work[0] > _MOST_STEPS:
        raise InputError(f"{where}: over {_MOST_STEPS} steps, counting each choice of each pick. Use fewer.")
    return tuple(_step(entry, f"{where} {number}", work, repeats) for number, entry in enumerate(entries, 1))


def _step(entry: Any, where: str, work: list[int], repeats: int) -> Step:
    if not isinstance(entry, dict) or ("op" not in entry and "from" not in entry):
        raise InputError(f"{where}: a step needs 'op' with an operator's name, or 'from' with a list of steps.")
    chance = _number(entry.get("chance", 1), 0, 1, f"{where}, chance")
    shared = _number(entry.get("shared", 0), 0, 1, f"{where}, shared")
    if "op" not in entry:
        _check_keys(entry, {"from", "pick", "chance", "shared"}, where)
        pick = round(_number(entry.get("pick", 1), 1, 16, f"{where}, pick", whole=True))
        return Step(None, {}, _steps(entry["from"], f"{where}, from", work, repeats * pick), pick, chance, shared)
    name = entry["op"]
    if not isinstance(name, str) or name not in OPERATORS:
        raise InputError(f"{where}: 'op' is {_shown(name)}. Set it to one of: {', '.join(OPERATORS)}.")
    parameters, where = OPERATORS[name].parameters, f"{where} ({name})"
    _check_keys(entry, {"op", "chance", "shared", *parameters}, where)
    values = {key: _law(entry.get(key, kind.default), kind, f"{where}, {key}") for key, kind in parameters.items()}
    return Step(name, values, chance=chance, shared=shared)


def _law(value: Any, parameter: Parameter, where: str) -> float | dict[str, float]:
    if not isinstance(value, dict):
        return _number(value, parameter.low, parameter.high, where, whole=parameter.is_whole)
    _check_keys(value, set().union(*_LAWS), where)
    if set(value) not in _LAWS:
        raise InputError(f"{where}: is no law. Give {{mean, std}}, {{low, high}} or {{poisson}}.")
    law = {}
    for key, number in value.items():
        low, high = (0, parameter.high) if key in ("std", "poisson") else (parameter.low, parameter.high)
        law[key] = _number(number, low, high, f"{where}, {key}")
    if law.get("low", 0) > law.get("high", 0):
        raise InputError(f"{where}: 'low' is above 'high'. Swap them.")
    return law


def _number(value: Any, low: float, high: float, where: str, *, whole: bool = False) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if whole and not (low <= number <= high and number.is_integer()):
        raise InputError(f"{where}: is {_shown(value)}. Give a whole number from {low:g} to {high:g}.")
    if not low <= number <= high:
        raise InputError(
            f"{where}: is {_shown(value)}. Give a number from {low:g} to {high:g}, with a point for decimals."
        )
    return number


def _shown(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return "missing" if value is None else f"'{value}'"


def _check_keys(mapping: Any, known: set[str], where: str) -> None:
    if not isinstance(mapping, dict):
        raise InputError(f"{where}: needs keys with values. The keys are: {', '.join(sorted(known))}.")
    for key in mapping:
        # Within braces, YAML reads 1,5 as a value of 1 and a key of 5.
        if str(key).isdigit():
            raise InputError(f"{where}: '{key}' stands alone after a comma. Write decimals with a point.")
        if key not in known:
            raise InputError(f"{where}: unknown key '{key}'. Use one of: {', '.join(sorted(known))}.")
