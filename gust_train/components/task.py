"""What every component does while it runs. It imports its step within `running`, where that is faster."""

import gc
import json
import logging
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gust_train.errors import InputError
from gust_train.platform.credentials import hiding_credentials
from gust_train.progress import PlainLines, Progress

if TYPE_CHECKING:
    from kfp.dsl import Metrics

NEWS, MISTAKE, FAILURE = "gust: ", "gust (bad input): ", "gust (failed): "
"""These start the lines that are meant for the user, among Kubeflow's own."""
_STOPS = (signal.SIGINT, signal.SIGTERM)

logger = logging.getLogger("gust_train")


class _Marked(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return "\n".join(getattr(record, "mark", NEWS) + line for line in record.message.splitlines())


@contextmanager
def running() -> Iterator[Progress]:
    with hiding_credentials(in_output=True), _reporting() as progress:
        yield progress


@contextmanager
def _reporting() -> Iterator[Progress]:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(_Marked())
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
    # Kubeflow's executor turns on every library's chatter, and on a stream that hides no credentials.
    logging.basicConfig(stream=sys.stdout, level=logging.WARNING, force=True)
    for number in _STOPS:
        signal.signal(number, _interrupt)
    # Each task imports torch and MLflow anew, and the collector would go through their objects again and again.
    gc.set_threshold(100_000)
    try:
        yield PlainLines(logger.info)
    except (InputError, OSError, FloatingPointError) as error:
        mark, status = (MISTAKE, 2) if isinstance(error, InputError) else (FAILURE, 1)
        logger.error("%s", error, extra={"mark": mark})
        sys.exit(status)
    finally:
        gc.freeze()


def _interrupt(*_: object) -> None:
    """Once only, so that nothing cuts short the sending of checkpoints and the closing of MLflow's runs."""
    for number in _STOPS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def fill(metrics: "Metrics", values: Mapping[str, float] | None) -> bool:
    """Returns whether the stage has succeeded. Kubeflow shows the metadata, and its cache looks for the file."""
    for name, value in (values or {}).items():
        metrics.log_metric(name, value)
    Path(metrics.path).parent.mkdir(parents=True, exist_ok=True)
    Path(metrics.path).write_text(json.dumps(values or {}), encoding="utf-8")
    return values is not None
