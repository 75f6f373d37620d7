"""Running one stage of `dvc.yaml` in the current folder."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from gust_train.errors import InputError
from gust_train.platform.cluster import Compute
from gust_train.platform.parameters import PARAMS, read_parameters
from gust_train.progress import Progress, silent
from gust_train.steps.workspace.context import Context

# Each stage's module, which is imported only when it runs, and the section of the parameters that lists its keys.
STAGES: dict[str, tuple[str, str | None]] = {
    "designs": ("data_stages", None),
    "plate": ("data_stages", None),
    "synthesize": ("data_stages", "simulate"),
    "photograph": ("data_stages", "simulate"),
    "segment": ("data_stages", "segment"),
    "split": ("data_stages", "processes"),
    "pretrain": ("model_stages", None),
    "sweep": ("model_stages", "processes"),
    "evaluate": ("model_stages", "processes"),
}


def run_stage(
    name: str,
    key: str | None = None,
    *,
    device: str | None = None,
    compute: Compute | None = None,
    progress: Progress = silent,
) -> str:
    """Returns what it did, in words."""
    if name not in STAGES:
        raise InputError(f"There is no stage '{name}'. Give one of: {', '.join(STAGES)}.")
    module, section = STAGES[name]
    parameters = read_parameters(Path())
    if section is None and key is not None:
        raise InputError(f"The stage {name} serves all processes. Leave out '{key}'.")
    if section is not None and key not in (keys := getattr(parameters, section)):
        raise InputError(f"The stage {name} takes a key under '{section}' in {PARAMS}: {', '.join(keys) or 'add one'}.")
    stage: Callable[[Context], str] = getattr(import_module(f"{__package__}.{module}"), name)
    try:
        return stage(Context(parameters, key or "", device, compute or Compute(), progress))
    except InputError as error:
        if "--" not in str(error):
            raise
        raise InputError(f"{error}\nA stage takes its options from {PARAMS}.") from None
