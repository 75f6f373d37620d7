"""Settling what a run is to do, before any of it starts."""

import logging
from contextlib import suppress
from dataclasses import replace

from gust_train.errors import InputError
from gust_train.models.card import ProcessName
from gust_train.steps.pipeline.ledger import Entry, read_entry
from gust_train.steps.pipeline.order import Order
from gust_train.steps.pipeline.storage import code_hash, digest

logger = logging.getLogger(__name__)


def plan_from_scratch(run: str, order: Order) -> Entry:
    # Each seed prints other designs, but on the same printer.
    process = ProcessName(printer="Simulated printer", resin=order.sizes.process, setting=order.profile)
    entry = Entry(run=run, key=f"simulated-{order.profile}", process=process, order=order, code=code_hash())
    entry.save()
    return entry


def plan_new_prints(run: str, order: Order) -> list[Entry]:
    """Every process gets an entry. Returns those with work to do."""
    from gust_train.platform.revisions import list_datasets

    if not order.repo:
        raise InputError("The parameter 'repo' is empty. Give the Git address of a workspace.")
    revision = list_datasets(order.repo, order.revision)
    order = replace(order, revision=revision.commit)
    learning = [order.profile, order.seed, order.steps, order.trials, _version_of(order.start)]
    entries = [
        Entry(
            run=run,
            key=dataset.key,
            process=ProcessName(printer=dataset.printer, resin=dataset.resin, setting=dataset.setting),
            order=order,
            code=code_hash(),
            inputs=digest(dataset.hash, learning),
        )
        for dataset in revision.datasets
    ]
    if not order.again:
        _mark_unchanged(entries)
    for entry in entries:
        entry.save()
    waiting = [entry for entry in entries if entry.outcome != "unchanged"]
    logger.info("Commit %s has new prints for %d of %d processes.", revision.commit[:12], len(waiting), len(entries))
    return waiting


def _version_of(start: str) -> str:
    """A name or a folder may come to hold another model. This also refuses a wrong one before the long work."""
    if not start:
        return ""
    from gust_train.steps.opening import open_model

    return open_model(start, "cpu").version()


def _mark_unchanged(entries: list[Entry]) -> None:
    """Prints that have been learned once stay so, or the next run would undo a rollback."""
    from gust_train.platform import store
    from gust_train.platform.registry import opened_registry

    if not store.exists():
        return
    with opened_registry() as registry:
        for entry in entries:
            for version in registry.versions(entry.process):
                if ticket := version.tags.get(entry.learned_tag):
                    entry.outcome, entry.version = "unchanged", str(version)
                    # So that this run can be fetched in place of the earlier one, if that used the same storage.
                    with suppress(InputError):
                        earlier = read_entry(ticket)
                        entry.notes, entry.folders, entry.pointer = earlier.notes, earlier.folders, earlier.pointer
