"""Counts and lists, as messages put them."""

from collections.abc import Sequence

_MOST_LINES = 5


def quantity(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def first_lines(heading: str, lines: Sequence[str]) -> str:
    more = [f"And {len(lines) - _MOST_LINES} more."] * (len(lines) > _MOST_LINES)
    return "\n".join([heading, *lines[:_MOST_LINES], *more])


def first_names(names: Sequence[str], most: int = _MOST_LINES) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
