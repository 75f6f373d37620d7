"""The steps that read the registry, and the one that undoes a promotion."""

from dataclasses import dataclass

from gust_train.errors import InputError
from gust_train.models.card import ProcessName
from gust_train.platform import store
from gust_train.platform.names import CHAMPION, address, parse_address
from gust_train.platform.registry import Registry, opened_registry
from gust_train.platform.versions import Version


@dataclass(frozen=True)
class Rollback:
    undone: Version
    champion: Version | None

    def __str__(self) -> str:
        now = f"{self.champion} is the champion again" if self.champion else "The process has no champion"
        return f"Undid the promotion of {self.undone}. {now}."


def registered_models(process: str | ProcessName | None = None) -> list[Version]:
    """The versions of one process or of all, process by process and oldest first."""
    wanted = _named(process)[0] if process else None
    if not store.exists():
        return []
    with store.reachable():
        registry = Registry(store.client())
        if wanted:
            return registry.known_versions(wanted)
        return [version for each in registry.processes() for version in registry.versions(each)]


def champion(process: str | ProcessName) -> Version | None:
    if not store.exists():
        return None
    with store.reachable():
        return Registry(store.client()).champion(_named(process)[0])


def rollback(process: str | ProcessName, *, force: bool = False) -> Rollback:
    """With `@N`, only if that version is still the champion, which makes a script safe to run twice."""
    named, selector = _named(process)
    with opened_registry() as registry:
        undone = registry.champion(named)
        if undone is None:
            registry.known_versions(named)
            raise InputError(f"{address(named)} has no champion, so there is no promotion to undo.")
        if selector not in (None, CHAMPION, str(undone.number)):
            raise InputError(
                f"{process} is not the champion; {undone} is. Leave out @{selector} to undo that promotion, "
                "or use `gust promote` to choose a version."
            )
        return Rollback(undone, registry.roll_back(undone, to_none=force))


def _named(process: str | ProcessName) -> tuple[ProcessName, str | None]:
    if isinstance(process, ProcessName):
        return process, None
    if named := parse_address(process):
        return named
    raise InputError(f"{process} is not a process. Give PRINTER/RESIN/SETTING, as `gust models` lists it.")
