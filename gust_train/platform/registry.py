"""The registry: one MLflow model for each process, its versions, and which of them is the champion."""

import difflib
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities import LoggedModel
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from gust_train.errors import InputError
from gust_train.models.card import ProcessName
from gust_train.platform import store
from gust_train.platform.names import CHALLENGER, CHAMPION, address, model_name, parse_address
from gust_train.platform.turns import turn
from gust_train.platform.versions import CONTENTS_TAG, REFUSED, Version

MODEL_FILES = "data/model"
"""Where the model's own folder lies within MLflow's packaging of it."""
_PROCESS_TAG, _REIGNS_TAG = "process", "champions"
_MOST_REIGNS = 200


@contextmanager
def opened_registry(model: object = None) -> Iterator["Registry"]:
    """For a command that needs something to be there already, and so should not create a store."""
    if not store.exists():
        start = f"{model} is not a model's folder, and there" if model else "There"
        raise InputError(
            f"{start} is no registry in {store.shown_uri()}. Work in the folder where you trained, or set "
            "MLFLOW_TRACKING_URI to your server."
        )
    with store.reachable():
        yield Registry(store.client())


class Registry:
    """The aliases are the truth, since people can also set them in MLflow's interface."""

    def __init__(self, client: MlflowClient) -> None:
        self.client = client

    def processes(self) -> list[ProcessName]:
        tags = [model.tags.get(_PROCESS_TAG, "") for model in _all_pages(self.client.search_registered_models)]
        return sorted({parsed[0] for tag in tags if (parsed := parse_address(tag))}, key=address)

    def versions(self, process: ProcessName) -> list[Version]:
        """Oldest first."""
        if not (model := self._registered(process)):
            return []
        found = _all_pages(self.client.search_model_versions, filter_string=f"name = '{model.name}'")
        return sorted((_version(process, each, model) for each in found), key=lambda version: version.number)

    def known_versions(self, process: ProcessName) -> list[Version]:
        if versions := self.versions(process):
            return versions
        close = difflib.get_close_matches(address(process), list(map(address, self.processes())), 1)
        fix = f"Did you mean {shlex.quote(close[0])}?" if close else "`gust models` lists those that are."
        raise InputError(f"{address(process)} is not in the registry at {store.shown_uri()}. {fix}")

    def champion(self, process: ProcessName) -> Version | None:
        return next((version for version in self.versions(process) if version.is_champion), None)

    def find(self, process: ProcessName, selector: str | None = None) -> Version:
        """By number or alias; by default the champion."""
        name, selector, versions = address(process), selector or CHAMPION, self.known_versions(process)
        for version in versions:
            if selector in (str(version.number), *version.aliases):
                return version
        if selector == CHAMPION:
            newest = shlex.quote(str(versions[-1]))
            raise InputError(
                f"{name} has no champion yet. Make its newest version that with `gust promote {newest}`, "
                f"or use that version as it is by giving {newest}."
            )
        choices = ", ".join(f"@{each}" for version in versions[-5:] for each in (version.number, *version.aliases))
        raise InputError(f"{name} has no version @{selector}. Its latest are {choices}.")

    def download(self, version: Version, scratch: Path) -> Path:
        source = self.client.get_model_version_download_uri(model_name(version.process), str(version.number))
        uri = self.client.tracking_uri
        return Path(download_artifacts(f"{source}/{MODEL_FILES}", dst_path=str(scratch), tracking_uri=uri))

    @contextmanager
    def changing(self, process: ProcessName) -> Iterator[RegisteredModel]:
        """The process's model, made if need be, which no other command changes until the block ends."""
        name = model_name(process)
        try:
            self.client.create_registered_model(name, {_PROCESS_TAG: address(process)})
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        with turn(self.client, name):
            yield self.client.get_registered_model(name)

    def add(self, process: ProcessName, tags: dict[str, str], upload: Callable[[], LoggedModel]) -> Version:
        """While `changing`: a new version, which becomes the challenger; or the one that has these contents."""
        name, versions = model_name(process), self.versions(process)
        if known := next((each for each in versions if each.tags.get(CONTENTS_TAG) == tags[CONTENTS_TAG]), None):
            # The newest version has neither a role nor a verdict only if its registration was cut short.
            if known != versions[-1] or known.aliases or known.gate:
                return known
            number = str(known.number)
        else:
            files = upload()
            made = self.client.create_model_version(
                name, files.artifact_location, files.source_run_id, tags, model_id=files.model_id
            )
            number = str(made.version)
        self.client.set_registered_model_alias(name, CHALLENGER, number)
        return self.find(process, number)

    def tag(self, version: Version, tags: dict[str, str]) -> None:
        for key, value in tags.items():
            self.client.set_model_version_tag(model_name(version.process), str(version.number), key, value)

    def refuse(self, version: Version, reasons: str) -> None:
        """A promotion stays on record, also one that was made while this was judged: a rollback may bring it back."""
        with self.changing(version.process):
            gate = self.find(version.process, str(version.number)).gate
            self.tag(version, {"gate": gate or REFUSED, "refused_because": reasons})

    def crown(self, version: Version, instead_of: Version | None, tags: dict[str, str]) -> bool:
        """Make it the champion and tag it; or do nothing and return False, if the champion has changed meanwhile."""
        with self.changing(version.process) as model:
            if _alias(model, CHAMPION) != (instead_of.number if instead_of else None):
                return False
            self.tag(version, tags)
            self._set_champion(model, version.number)
            self._set_reigns(model, [*_reigns(model), version.number])
        return True

    def roll_back(self, champion: Version, to_none: bool) -> Version | None:
        """Returns the champion before this one, who is champion again."""
        process = champion.process
        with self.changing(process) as model:
            if _alias(model, CHAMPION) != champion.number:
                raise InputError(f"{champion} has just stopped being the champion. See `gust models` for who is.")
            present = {version.number for version in self.versions(process)}
            reigns = [number for number in _reigns(model) if number in present]
            while reigns and reigns[-1] == champion.number:
                reigns.pop()
            if not reigns and not to_none:
                raise InputError(
                    f"{champion} has no earlier champion to go back to. Promote another version, or give --force to "
                    "leave the process without one."
                )
            # The list never runs ahead of the alias, so `_reigns` completes it rightly after a kill between the two.
            self._set_reigns(model, reigns)
            self._set_champion(model, reigns[-1] if reigns else None)
            self.tag(champion, {"rolled_back": datetime.now(UTC).isoformat(timespec="milliseconds")})
            return self.champion(process)

    def _set_champion(self, model: RegisteredModel, number: int | None) -> None:
        if number is None:
            self.client.delete_registered_model_alias(model.name, CHAMPION)
            return
        self.client.set_registered_model_alias(model.name, CHAMPION, str(number))
        if _alias(model, CHALLENGER) == number:
            self.client.delete_registered_model_alias(model.name, CHALLENGER)

    def _set_reigns(self, model: RegisteredModel, reigns: list[int]) -> None:
        self.client.set_registered_model_tag(model.name, _REIGNS_TAG, " ".join(map(str, reigns[-_MOST_REIGNS:])))

    def _registered(self, process: ProcessName) -> RegisteredModel | None:
        try:
            return self.client.get_registered_model(model_name(process))
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise


def _alias(model: RegisteredModel, alias: str) -> int | None:
    return int(model.aliases[alias]) if alias in model.aliases else None


def _reigns(model: RegisteredModel) -> list[int]:
    """The champions whose promotions stand, in order, ending with the present one however it came to be that."""
    reigns = [int(word) for word in model.tags.get(_REIGNS_TAG, "").split() if word.isdecimal()]
    champion = _alias(model, CHAMPION)
    return reigns if champion is None or reigns[-1:] == [champion] else [*reigns, champion]


def _version(process: ProcessName, found: ModelVersion, model: RegisteredModel) -> Version:
    number = int(found.version)
    aliases = tuple(sorted(alias for alias in model.aliases if _alias(model, alias) == number))
    return Version(process, number, datetime.fromtimestamp(found.creation_timestamp / 1000, UTC), aliases, found.tags)


def _all_pages(search: Callable[..., Any], **query: str) -> list[Any]:
    page = search(**query)
    found = list(page)
    while page.token:
        page = search(**query, page_token=page.token)
        found += page
    return found
