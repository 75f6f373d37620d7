import sys

import pytest

from benchmarks.reading import OVERSIZED, refusals


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_files_past_the_limits_are_refused_under_a_cap_on_memory():
    # The other two take seconds to write, and have tests of their own.
    names = [name for name in OVERSIZED if not name.endswith((".tif", ".csv"))]
    messages = {name: message for name, (message, _) in refusals(names).items()}
    assert list(messages) == names
    for name, message in messages.items():
        assert message.startswith(name) and (" over the limit of " in message or "over 50,000 values" in message)
