"""`s3://bucket/key` as a path. `Path` collapses the double slash, so an address is known by its first part."""

from pathlib import Path
from typing import TYPE_CHECKING

from gust_train.platform.credentials import refuse_credentials

SCHEME = "s3://"

if TYPE_CHECKING:
    _LocalPath = Path
else:
    # Before Python 3.12, `Path` itself cannot be subclassed.
    _LocalPath = type(Path())


class Address(_LocalPath):
    """Prints with both slashes, also after `/` and `with_name`. It cannot be opened: steps stage it."""

    def __str__(self) -> str:
        return SCHEME + "/".join(self.parts[1:]) if is_address(self) else super().__str__()

    @property
    def bucket(self) -> str:
        return "".join(self.parts[1:2])

    @property
    def key(self) -> str:
        return "/".join(self.parts[2:])


def is_address(path: Path) -> bool:
    return bool(path.parts) and path.parts[0].lower() == "s3:"


def as_path(given: str | Path) -> Path:
    """An `Address` for `s3://…`, and else a local path."""
    path = Path(given)
    if not is_address(path):
        return path
    address = Address(*path.parts)
    refuse_credentials("An s3:// address", str(address), "S3 reads the AWS_* variables")
    return address
