"""The decorator by which a step that knows only local paths reads and writes `s3://` addresses."""

import inspect
import logging
import operator
import os
import shlex
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import fields, is_dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from gust_train.errors import InputError, require_extra
from gust_train.platform.addresses import SCHEME, Address, as_path, is_address

if TYPE_CHECKING:
    from gust_train.platform.stage import Stage

SECONDS_BETWEEN_SENDS = 3.0
"""Only what has changed is sent. With a checkpoint every 10 seconds, a lost machine costs under 15."""
PATIENCE_SECONDS = 600.0
"""How long a finished training waits for S3. A pod's disk goes with the pod, so it is worth waiting."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_roots: set[Path] = set()

logger = logging.getLogger(__name__)


def through_s3(
    *, resumable: bool = False, texts: Sequence[str] = (), outputs: Sequence[str] = ("out",)
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Fetch the step's paths that are addresses, and send back what it writes at or beside its `outputs`.

    `texts` names string parameters that may be addresses too. A `resumable` step also has `OUT.training` fetched,
    and what it writes is sent while it runs, so that the same call on another machine resumes it.
    """

    def decorate(step: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        @wraps(step)
        def staged(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            call = inspect.signature(step).bind(*args, **kwargs)
            addresses = {name: list(_addresses(value, name in texts)) for name, value in call.arguments.items()}
            outs = [address for name in outputs for address in addresses.pop(name, [])]
            inputs = [address for each in addresses.values() for address in each]
            if not outs and not inputs:
                return step(*args, **kwargs)
            with _staged(inputs, outs, resumable) as stage:
                for name, value in call.arguments.items():
                    call.arguments[name] = _localized(value, name in texts, stage)
                result: _Result = _readdressed(step(*call.args, **call.kwargs), stage)
            return result

        return staged

    return decorate


def shown(text: object) -> str:
    """A path or message, with addresses in place of their local copies."""
    said = str(text)
    for root in list(_roots):
        said = said.replace(f"{root}{os.sep}", SCHEME)
    return said


@contextmanager
def _staged(inputs: list[Address], outs: list[Address], resumable: bool) -> Iterator["Stage"]:
    require_extra("boto3", str([*outs, *inputs][0]))
    from gust_train.platform.stage import Stage

    stage = Stage()
    try:
        for address in inputs:
            stage.fetch_input(address)
        for out in outs:
            stage.fetch_output(out)
            if resumable:
                if not out.key:
                    raise InputError(f"{out} is a whole bucket, and checkpoints go beside the output. Add a folder.")
                stage.fetch_if_present(out.with_name(f"{out.name}.training"))
        with _naming_addresses(stage.root), _sending_meanwhile(stage) if outs and resumable else nullcontext():
            yield stage
        if outs:
            _deliver(stage, outs, PATIENCE_SECONDS if resumable else 0)
    finally:
        # What has not reached S3 exists nowhere else.
        if not (outs and stage.unsent()):
            shutil.rmtree(stage.root, ignore_errors=True)


def _deliver(stage: "Stage", outs: list[Address], patience: float) -> None:
    copy = " && ".join(shlex.join(["gust", "copy", str(stage.local(out)), str(out)]) for out in outs)
    deadline, pause = time.monotonic() + patience, 1.0
    while True:
        try:
            stage.send()
            break
        except (OSError, InputError) as error:
            if time.monotonic() + pause > deadline or isinstance(error, InputError):
                raise OSError(f"{error}\nThe output is kept on this machine. Send it later with: {copy}") from None
            if pause == 1:
                logger.warning("%s\nTrying again for %.0f s. If you stop now, send it with: %s", error, patience, copy)
            time.sleep(pause)
            pause = min(2 * pause, 30)
    # The output has arrived, and checkpoints that stay behind do no harm.
    with suppress(OSError, InputError):
        stage.prune()


@contextmanager
def _sending_meanwhile(stage: "Stage") -> Iterator[None]:
    stopped, is_away = threading.Event(), False

    def send() -> None:
        nonlocal is_away
        try:
            stage.send()
            is_away = False
        except FileNotFoundError:
            pass  # The step was moving files. The next round finds them in place.
        except (OSError, InputError) as error:
            if not is_away:
                logger.warning("%s\nCheckpoints that were not sent are kept in %s", error, stage.root)
            is_away = True

    def keep_sending() -> None:
        while not stopped.wait(SECONDS_BETWEEN_SENDS):
            send()

    sender = threading.Thread(target=keep_sending, daemon=True)
    sender.start()
    try:
        try:
            yield
        finally:
            stopped.set()
            sender.join()
    except BaseException:
        send()
        raise


@contextmanager
def _naming_addresses(root: Path) -> Iterator[None]:
    """Errors and log lines speak of `s3://bucket/key`, not of its copy."""
    plain = logging.getLogRecordFactory()

    def record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        made = plain(*args, **kwargs)
        if made.name.startswith("gust_train"):
            made.msg, made.args = shown(made.getMessage()), ()
        return made

    _roots.add(root)
    logging.setLogRecordFactory(record)
    try:
        yield
    except Exception as error:
        error.args = tuple(shown(part) if isinstance(part, str) else part for part in error.args)
        raise
    finally:
        logging.setLogRecordFactory(plain)
        _roots.remove(root)


def _addresses(value: object, is_text: bool) -> Iterator[Address]:
    if type(value) in (list, tuple):
        for each in value:  # type: ignore[attr-defined]
            yield from _addresses(each, is_text)
    elif isinstance(value, Path | str) and (is_text or isinstance(value, Path)) and is_address(Path(value)):
        yield Address(as_path(value))


def _localized(value: Any, is_text: bool, stage: "Stage") -> Any:
    if type(value) in (list, tuple):
        return type(value)(_localized(each, is_text, stage) for each in value)
    for address in _addresses(value, is_text):
        return str(stage.local(address)) if isinstance(value, str) else stage.local(address)
    return value


def _readdressed(result: Any, stage: "Stage") -> Any:
    """The paths in a step's result, also within tuples and dataclasses, as addresses."""
    if is_dataclass(result) and not isinstance(result, type):
        values = {field.name: getattr(result, field.name) for field in fields(result) if field.init}
        changed = {name: new for name, old in values.items() if (new := _readdressed(old, stage)) is not old}
        return replace(result, **changed) if changed else result
    if isinstance(result, tuple):
        parts = [_readdressed(each, stage) for each in result]
        return result if all(map(operator.is_, parts, result)) else getattr(result, "_make", tuple)(parts)
    return stage.address(result) if isinstance(result, Path) and result.is_relative_to(stage.root) else result
