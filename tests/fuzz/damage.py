"""Ways to damage files. `GUST_FUZZ=5000 pytest tests/fuzz` tries that many new examples, where 40 seeded are usual."""

import copy
import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

fuzzing = settings(
    max_examples=int(os.environ.get("GUST_FUZZ", 40)),
    derandomize="GUST_FUZZ" not in os.environ,
    suppress_health_check=list(HealthCheck),
)

ODD_VALUES = st.sampled_from(
    [
        *(None, True, "", " ", "x", "1,5", "é", "\ud800", "0x10", "../..", "1e999"),
        *(0, 1, 2, 3, -1, 7, 10**6, 10**30, 0.5, -0.5, 1e-320, 1e30, 1e308, float("nan"), float("inf")),
        *([], {}, [0], [[1]], [10**6], [8] * 99, {"low": 2, "high": 1}, {"poisson": 1}, {"op": "blur"}),
    ]
)


def _places(document, above=()):
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(len(document)):
            yield (*above, key)
            yield from _places(document[key], (*above, key))


@st.composite
def edited(draw, document):
    """Nested lists and mappings, with one value replaced or removed, or a key added."""
    parent = document = copy.deepcopy(document)
    *above, key = draw(st.sampled_from(list(_places(document))))
    for step in above:
        parent = parent[step]
    action = draw(st.sampled_from(["replace"] * 6 + ["remove", "add"]))
    if action == "remove":
        del parent[key]
    else:
        parent["other" if action == "add" and isinstance(parent, dict) else key] = draw(ODD_VALUES)
    return document


@st.composite
def spliced(draw, whole, pieces):
    """Text or bytes, with up to three stretches replaced by pieces."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(whole)))
        whole = whole[:start] + draw(pieces) + whole[start + draw(st.sampled_from([0, 1, 1, 4, 30, 10**6])) :]
    return whole
