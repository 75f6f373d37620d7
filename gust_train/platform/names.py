"""A process's two names: the address that people type, and the name that MLflow files it under."""

import hashlib
import re
import unicodedata
from urllib.parse import unquote

from gust_train.errors import InputError
from gust_train.models.card import ProcessName

CHAMPION, CHALLENGER = "champion", "challenger"
# A lone percent sign, as in "20% infill", can stay.
_SPECIAL = re.compile(r"[/@\x00-\x1f\x7f-\x9f]|%(?=[0-9a-fA-F]{2})|^\.\.?\Z")
_LONGEST_NAME, _LONGEST_PART = 250, 40


def process_named(printer: str, resin: str, setting: str) -> ProcessName:
    """From a command's options, whose bytes need not be text."""
    for option, name in (("printer", printer), ("resin", resin), ("setting", setting)):
        if re.search(r"[\ud800-\udfff]", name) or len(name) > _LONGEST_NAME:
            raise InputError(f"--{option} is not a name. Give UTF-8 text of at most {_LONGEST_NAME} characters.")
    return ProcessName(printer=printer, resin=resin, setting=setting)


def address(process: ProcessName) -> str:
    """`printer/resin/setting`, with the characters that would be misread written as in a URL."""
    text = "/".join(_SPECIAL.sub(_escaped, name) for name in _names(process))
    # These would be taken for an option and for a bucket.
    return re.sub("^-|(?<=^[sS]3):(?=/)", _escaped, text)


def parse_address(text: str) -> tuple[ProcessName, str | None] | None:
    """The process and what follows its `@`; None if the text has another form."""
    parts = re.fullmatch(r"([^/\ud800-\udfff]+)/([^/\ud800-\udfff]+)/([^/\ud800-\udfff]+?)(?:@([\w-]+))?", text)
    if not parts:
        return None
    printer, resin, setting = map(unquote, parts.groups()[:3])
    return ProcessName(printer=printer, resin=resin, setting=setting), parts[4]


def model_name(process: ProcessName) -> str:
    """Safe in a `models:/` URI, a search filter and a path. A hash keeps apart names that had to be simplified."""
    names = _names(process)
    plain = [re.sub(r"[^A-Za-z0-9._-]+", " ", _unaccented(name))[:_LONGEST_PART].strip(" .-") for name in names]
    digest = hashlib.sha256(address(process).encode()).hexdigest()[:10]
    return "+".join(plain if plain == names else [*plain, digest])


def as_text(value: object) -> str:
    """For MLflow and JSON. A file's name may hold bytes that are not text."""
    return str(value).encode(errors="backslashreplace").decode()


def _escaped(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())


def _names(process: ProcessName) -> list[str]:
    # Keyboards and file systems differ in how they spell an accent.
    return [unicodedata.normalize("NFC", name) for name in (process.printer, process.resin, process.setting)]


def _unaccented(name: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
