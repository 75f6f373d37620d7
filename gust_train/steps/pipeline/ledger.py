"""What a run is to do for each process, and how far it has come.

Tasks pass one another a ticket, `RUN/KEY`, and read the rest here: Kubeflow would expand `{{…}}` in a printer's name.
"""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from gust_train.errors import InputError
from gust_train.models.card import ProcessName
from gust_train.outputs import replacing_file
from gust_train.platform.credentials import redacted
from gust_train.platform.names import address
from gust_train.platform.parameters import Key
from gust_train.platform.staging import through_s3
from gust_train.steps.pipeline.order import Order
from gust_train.steps.pipeline.storage import check_code, storage

Metrics = dict[str, float]
Result = Literal["segmentation", "model", "evaluation", "promotion"]
Outcome = Literal["unfinished", "failed", "unchanged", "registered", "refused", "promoted"]
ALONE = -1
"""In place of the retries, for the only process of a run: its failure is the task's."""

logger = logging.getLogger(__name__)


class Entry(BaseModel):
    run: str
    key: Key
    process: ProcessName
    order: Order
    """Its revision is a commit."""
    code: str
    inputs: str = ""
    """A hash of the prints and of how they are learned."""
    outcome: Outcome = "unfinished"
    stage: str = "preparation"
    crashes: int = 0
    version: str | None = None
    pointer: str | None = None
    """The pushed cell set, as JSON."""
    notes: dict[str, list[str]] = {}
    """What each stage has to say."""
    folders: dict[Result, str] = {}
    """Each result's place within the storage."""

    @property
    def ticket(self) -> str:
        return f"{self.run}/{self.key}"

    @property
    def learned_tag(self) -> str:
        """Marks the version that these prints led to. Its value is the ticket of the run that finished with it."""
        return f"gust.learned.{self.inputs}"

    @property
    def failed(self) -> bool:
        return self.outcome in ("unfinished", "failed")

    def place(self, name: Result, folder: str | None = None) -> Path:
        """Where the result `name` goes: by default a folder of this run's own."""
        self.folders[name] = folder or f"results/{self.ticket}/{name}"
        return storage() / self.folders[name]

    def note(self, *lines: str) -> None:
        self.notes.setdefault(self.stage, []).extend(lines)
        for line in lines:
            logger.info("%s", line)

    def save(self) -> None:
        _write(storage() / "runs" / f"{self.ticket}.json", self.model_dump_json(indent=1))


def read_entry(ticket: str) -> Entry:
    return Entry.model_validate_json(_read(storage() / "runs" / f"{ticket}.json"))


def read_run(run: str, within: Path) -> list[Entry]:
    if not re.fullmatch(r"[\w-]+", run):
        raise InputError(f"'{run}' is not a run's id. Give one as `gust pipeline status` lists it.")
    return [Entry.model_validate_json(text) for text in _read_all(within / "runs" / run)]


def attempt(ticket: str, stage: str, work: Callable[[Entry], Metrics], retries: int) -> Metrics | None:
    """Do one stage and record it. None if the process has failed, here or earlier.

    Kubeflow starts no further task once one has failed for good. So among several processes, for which `retries` is
    the task's own, a failure is raised only while a retry is left and could help, and after that is just recorded.
    """
    entry = read_entry(ticket)
    if entry.outcome == "failed" and entry.stage != stage:
        return None
    if entry.stage != stage:
        entry.crashes = 0
    entry.stage, entry.outcome, entry.notes[stage] = stage, "unfinished", []
    entry.save()
    logger.info("%s: %s", address(entry.process), stage)
    try:
        check_code(entry.code)
        return work(entry)
    except Exception as error:
        mistake = isinstance(error, InputError)
        entry.outcome, entry.crashes = "failed", entry.crashes + 1
        entry.notes[stage].append(explained(error))
        if retries == ALONE or (entry.crashes <= retries and not mistake):
            raise
        logger.error("%s", explained(error), exc_info=not mistake)
        return None
    finally:
        entry.save()


def explained(error: Exception) -> str:
    """A library's own text may hold an address with its password, and the entry ends up in a report."""
    ours = isinstance(error, InputError | OSError | FloatingPointError)
    return (
        redacted(str(error)) if ours else f"It stopped with a {type(error).__name__}. The task's log has the details."
    )


@through_s3()
def _write(out: Path, text: str) -> None:
    with replacing_file(out) as draft:
        draft.write_text(text, encoding="utf-8")


@through_s3()
def _read(file: Path) -> bytes:
    if not file.is_file():
        raise InputError(f"{file} is missing. Start the run again.")
    return file.read_bytes()


@through_s3()
def _read_all(folder: Path) -> list[bytes]:
    return [file.read_bytes() for file in sorted(folder.glob("[!.]*.json"))]
