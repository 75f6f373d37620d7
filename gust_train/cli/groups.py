"""Options that several commands take together, which Typer has no way to declare once."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

Command = Callable[..., None]


def with_groups(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Each named parameter of a command gives way to those of its function, and is passed what that returns."""

    def decorate(command: Command) -> Command:
        members = {name: signature(make).parameters for name, make in groups.items()}

        @wraps(command)
        def grouped(**given: Any) -> None:
            made = {name: make(**{each: given.pop(each) for each in members[name]}) for name, make in groups.items()}
            command(**given, **made)

        spread = [
            member.replace(kind=Parameter.KEYWORD_ONLY)
            for name, parameter in signature(command).parameters.items()
            for member in members.get(name, {name: parameter}).values()
        ]
        grouped.__signature__ = Signature(spread)  # type: ignore[attr-defined]
        grouped.__annotations__ = {member.name: member.annotation for member in spread}
        return grouped

    return decorate
