"""Opening the MODEL that a command is given. MLflow is imported only for a name in the registry."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gust_train.diffusion.model import DiffusionModel
from gust_train.errors import InputError
from gust_train.fitting.loading import PRIOR, load_model, local_model_folder
from gust_train.models.card import ProcessName
from gust_train.models.folder import CARD, OUTPUT_KIND
from gust_train.models.model import Model
from gust_train.outputs import check_output_folder, copy_files, replacing_folder
from gust_train.platform.names import parse_address
from gust_train.platform.staging import through_s3


@through_s3(texts=("source",))
def open_model(source: str | Path, device: str | None = None, evaluations: int | None = None) -> Model:
    """A folder, "prior", or `printer/resin/setting`: its champion, or with `@3` or `@challenger` another version."""
    with _located(source) as (folder, registered_as):
        model = load_model(folder, device=device)
    if evaluations is not None:
        if not isinstance(model, DiffusionModel):
            raise InputError(f"{source} is a '{model.card.kind}' model, which has no network. Leave out --evaluations.")
        model = model.with_evaluations(evaluations)
    model.registered_as = registered_as
    return model


@contextmanager
def model_folder(source: str | Path) -> Iterator[Path]:
    """The model's files on this machine, until the block ends. The calling step stages an `s3://` address."""
    with _located(source) as (folder, _):
        yield folder


@through_s3()
def export(model: str, out: str | Path) -> None:
    """A version's folder, to take to a machine without the registry or to another registry."""
    if not registry_address(model):
        raise InputError(f"{model} is not a version in the registry. Give PRINTER/RESIN/SETTING[@VERSION].")
    check_output_folder(out, OUTPUT_KIND)
    with model_folder(model) as folder, replacing_folder(out, OUTPUT_KIND) as draft:
        copy_files(folder, draft)


def registry_address(source: str | Path) -> tuple[ProcessName, str | None] | None:
    """None for a folder. A model's folder wins over a process of the same name."""
    text = str(source)
    return None if text.startswith(("./", "../")) or _exists(Path(text, CARD)) else parse_address(text)


@contextmanager
def _located(source: str | Path) -> Iterator[tuple[Path, str | None]]:
    if named := registry_address(source):
        from gust_train.platform.registry import opened_registry

        with TemporaryDirectory() as scratch:
            with opened_registry(str(source)) as registry:
                version = registry.find(*named)
                folder = registry.download(version, Path(scratch))
            yield folder, str(version)
    elif str(source) == PRIOR or _exists(Path(source)):
        yield local_model_folder(source), None
    else:
        raise InputError(
            f"{source} is not a model: there is no such folder. Give one that `gust finetune` wrote, or "
            "PRINTER/RESIN/SETTING as `gust models` lists it."
        )


def _exists(path: Path) -> bool:
    """False also for a name that is too long for a file, as a process's may be."""
    try:
        return path.exists()
    except OSError:
        return False
