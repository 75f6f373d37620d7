"""What became of a run's processes: the page that says so, and bringing their results home."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from gust_train.errors import InputError
from gust_train.outputs import replacing_folder
from gust_train.platform.names import address
from gust_train.platform.staging import through_s3
from gust_train.reports.pages import REPORT, write_page
from gust_train.steps.copying import copy
from gust_train.steps.pipeline.ledger import Entry, Metrics, read_run
from gust_train.steps.pipeline.order import NEW_PRINTS
from gust_train.steps.pipeline.storage import storage

OUTPUT_KIND = "pipeline"

logger = logging.getLogger(__name__)


def summarize(run: str, report: Path) -> Metrics:
    entries = read_run(run, storage())
    report.parent.mkdir(parents=True, exist_ok=True)
    write_page(report, "pipeline.html", entries=entries, pages={})
    if failed := [entry for entry in entries if entry.failed]:
        raise OSError("\n".join([f"{len(failed)} of {len(entries)} processes failed.", *map(verdict, failed)]))
    return dict(Counter(entry.outcome for entry in entries))


def verdict(entry: Entry) -> str:
    said = {
        "unfinished": f"stopped during {entry.stage}",
        "failed": f"failed in {entry.stage}. {' '.join(entry.notes.get(entry.stage, [])[-1:])}",
        "unchanged": "has no new prints",
        "registered": "is registered, and awaits `gust promote`",
        "refused": "was refused by the gate",
        "promoted": "is the champion",
    }[entry.outcome]
    return f"{entry.version or address(entry.process)} {said.rstrip('.')}."


@through_s3()
def deliver(entries: Sequence[Entry], within: str, out: Path) -> None:
    """Copy the results out of the storage `within`: for new prints into a folder for each process."""
    pages: dict[str, dict[str, str]] = {}
    with replacing_folder(out, OUTPUT_KIND) as draft:
        for entry in entries:
            for name, folder in entry.folders.items():
                place = draft / (entry.key if entry.order.pipeline == NEW_PRINTS else "") / name
                try:
                    copy(Path(within, folder), place)
                except InputError:
                    # A stage that failed has left nothing, and old results may have been cleared away.
                    continue
                for page in place.glob("*.html"):
                    pages.setdefault(entry.key, {})[name] = page.relative_to(draft).as_posix()
        write_page(draft / REPORT, "pipeline.html", entries=entries, pages=pages)
