"""Reading YAML without its silent surprises."""

from pathlib import Path
from typing import Any

import yaml

from gust_train.errors import InputError

_MOST_BYTES, _MOST_VALUES = 1 << 20, 50_000


class _Loader(yaml.SafeLoader):
    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._values = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        # An alias counts as all that it stands for: thirty lines of them can stand for a billion values.
        event, before = self.peek_event(), self._values
        node = super().compose_node(parent, index)
        if not isinstance(event, yaml.AliasEvent):
            self._values += 1
            self._sizes[node] = self._values - before
        elif node in self._sizes:
            self._values += self._sizes[node]
        else:
            assert event.start_mark
            raise InputError(f"line {event.start_mark.line + 1}: *{event.anchor} lies within its own anchor. Move it.")
        if self._values > _MOST_VALUES:
            raise InputError(f"with its aliases written out, has over {_MOST_VALUES:,} values. Use fewer.")
        return node

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        # YAML 1.1 reads 010 as 8, 1:30 as 90 and 1e-2 as text, and fails on what only looks like a date.
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if kind is yaml.ScalarNode and not tag.endswith(("null", "merge")) else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        # PyYAML keeps the last of two equal keys, so a forgotten dash would silently drop a step.
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise InputError(
                    f"line {key.start_mark.line + 1}: '{key.value}' is given twice. "
                    "Remove one, or start a new step with a dash."
                )
            seen.add(key.value)
        return node


def read_yaml(path: Path) -> Any:
    """The file's lists and mappings, with numbers left as text."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError("at over 1 MB, is too large. Give a YAML file of steps or parameters.")
        return yaml.load(path.read_bytes(), _Loader)
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: not valid YAML, {error.problem}. "
            "Indent with spaces, close each bracket, and quote text that holds a colon."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply. Give a YAML file of steps or parameters.") from None
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
        raise InputError(f"{path}: a value does not fit its !!tag. Remove the tag.") from None
