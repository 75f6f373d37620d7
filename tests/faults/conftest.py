import pytest

from ..cli.conftest import run, table  # noqa: F401
from ..registry.conftest import empty_store, fitted, local_store, prints, registered  # noqa: F401
from .commands import Command
from .namespaces import small_disk


@pytest.fixture(scope="session")
def forked():
    """Starts a command as a real process."""
    return Command


@pytest.fixture
def disk(namespaces, tmp_path):
    with small_disk(tmp_path / "disk", 256) as disk:
        yield disk
