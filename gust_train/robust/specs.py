"""Requirements on a property, such as `C11>=0.2`."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gust_train.errors import InputError
from gust_train.mechanics.properties import PROPERTIES

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_SPEC = re.compile(r"\s*(\w+)\s*([<>]=?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*")
_TYPOGRAPHY = str.maketrans({"≥": ">=", "≤": "<=", "−": "-"})


@dataclass(frozen=True)
class Spec:
    name: str
    comparison: str
    limit: float

    def __str__(self) -> str:
        return f"{self.name} {self.comparison.replace('>=', '≥').replace('<=', '≤')} {self.limit:g}"

    def met(self, properties: dict[str, np.ndarray]) -> np.ndarray:
        return np.asarray(_COMPARISONS[self.comparison](properties[self.name], self.limit))


def parse_specs(texts: str | Iterable[str]) -> list[Spec]:
    """Each text holds one requirement, or several joined by commas or `and`."""
    names = {name.lower(): name for name in PROPERTIES}
    specs = []
    for text in [texts] if isinstance(texts, str) else texts:
        for part in re.split(r",|\band\b", text.translate(_TYPOGRAPHY)):
            found = _SPEC.fullmatch(part)
            if found is None or not np.isfinite(float(found[3])):
                raise InputError(
                    f"--spec '{text}' is not a requirement. Write it in quotes, with a point for decimals and no "
                    "unit, like 'C11>=0.2'."
                )
            if found[1].lower() not in names:
                raise InputError(f"--spec '{text}' names no property. Use one of: {', '.join(PROPERTIES)}.")
            specs.append(Spec(names[found[1].lower()], found[2], float(found[3])))
    return specs
