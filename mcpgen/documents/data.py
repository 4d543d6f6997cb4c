"""JSON and YAML files as plain data that can say on which line a value stands."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ..diagnostics import Location, unusable
from ..runtime.common.values import nests_too_deep, without_lone_surrogates
from .files import read_text, too_deep
from .yaml12 import Parsed, Spellings, parse_yaml

_Children = dict[str, tuple[yaml.Node, yaml.Node]]
"""By key or index: the node at which an entry starts, and its value."""


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    data: Any
    """Only JSON's types, with string keys. YAML aliases share objects, so do not change it."""
    spellings: Spellings = field(default_factory=dict)
    repeated_keys: Sequence[str] = ()
    """Those that stand twice in one mapping, where the later value wins."""
    repeated_chars: int = 0
    """How much longer the text would be without YAML aliases."""

    def as_written(self, value: Any) -> Any:
        """For where text is meant: a value of `data`, with a number such as 1.10 as its text."""
        if isinstance(value, list):
            return [self.as_written(item) for item in value]
        return self.spellings[id(value)][1] if id(value) in self.spellings else value

    def locate(self, keys: Sequence[str | int] = ()) -> Location:
        """The line of the value at `keys`, or of its nearest ancestor that exists."""
        node, line = self._root_node, 1
        for key in keys:
            if node not in self._children:
                self._children[node] = _children_of(node)
            if not (found := self._children[node].get(str(key))):
                break
            line, node = found[0].start_mark.line + 1, found[1]
        return Location(self.path, line)

    @cached_property
    def _children(self) -> dict[yaml.Node | None, _Children]:
        return {}

    @cached_property
    def _root_node(self) -> yaml.Node | None:
        # Positions cost a second parse, so only a finding pays for them.
        try:
            return yaml.compose(self.text, Loader=yaml.CBaseLoader)
        except yaml.YAMLError:  # Some valid JSON, such as a surrogate escape, is not YAML.
            return None


def _children_of(node: yaml.Node | None) -> _Children:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): (key, value) for key, value in node.value}
    items = node.value if isinstance(node, yaml.SequenceNode) else ()
    return {str(at): (item, item) for at, item in enumerate(items)}


def load_document(
    path: Path, encoding: str | None = None, *, unique_keys: bool = False
) -> Document:
    """Parses a JSON or YAML file. With `unique_keys`, a repeated key or a tag is an error."""
    text = read_text(path, encoding)
    looks_like_json = text.lstrip().startswith(("{", "["))
    if looks_like_json and path.suffix.lower() not in (".yaml", ".yml"):
        parsed = _parse_json(text, path)
        # Only the YAML parser can say on which line a key is repeated.
        if not (unique_keys and parsed.repeated_keys):
            return Document(path, text, *parsed)
    return Document(path, text, *parse_yaml(text, path, unique_keys=unique_keys))


def _parse_json(text: str, path: Path) -> Parsed:
    repeated: list[str] = []

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            repeated.extend(Counter(key for key, _ in pairs) - Counter(fields.keys()))
        return fields

    try:
        data = json.loads(text, strict=False, parse_constant=str, object_pairs_hook=mapping)
    except json.JSONDecodeError as error:
        location = Location(path, error.lineno)
        fix = f"correct the JSON at column {error.colno}"
        raise unusable("bad-syntax", f"not valid JSON: {error.msg}", location, fix) from error
    except ValueError as error:
        message = "not valid JSON: a number has thousands of digits"
        raise unusable("bad-syntax", message, Location(path), "put it in quotes") from error
    except RecursionError:
        raise too_deep(Location(path)) from None
    if nests_too_deep(data):
        raise too_deep(Location(path))
    return Parsed(without_lone_surrogates(data, text), {}, repeated)
