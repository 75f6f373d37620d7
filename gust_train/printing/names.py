"""Users' names for designs, made fit for pages, XML and file names."""

import re
import unicodedata

_MOST_SHOWN, _MOST_IN_FILE_NAME = 120, 40


def shown_name(name: str) -> str:
    """On one line, and without the control characters that XML forbids and terminals obey."""
    line = " ".join(name.split())
    cut = line if len(line) <= _MOST_SHOWN else line[: _MOST_SHOWN - 1] + "…"
    return "".join(character if character.isprintable() else "\ufffd" for character in cut)


def file_stem(index: int, count: int, name: str) -> str:
    """The index comes first, so that stems differ on any disk and none is a device's name."""
    words = re.sub(r"\W+", "-", unicodedata.normalize("NFC", name))
    return f"{index:0{len(str(count - 1))}}-{words.strip('-')[:_MOST_IN_FILE_NAME]}".rstrip("-")
