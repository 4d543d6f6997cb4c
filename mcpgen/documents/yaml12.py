"""YAML as JSON data, built from the C parser's events.

PyYAML's own constructor follows YAML 1.1 (`NO` is false, `200:` a number, `2024-01-31` a date),
recurses without a limit and cannot tell how large aliases make a document.
"""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..diagnostics import InputError, Location, unusable
from ..runtime.common.values import MAX_NESTING
from .files import MAX_BYTES, most_growth, too_deep, too_large

_CONSTANTS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# A leading zero marks a code such as 00123, which must stay text.
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,400}|(?=\.[0-9]))(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_SHARED_INTEGERS = 1024
_SLIP_CHARS = 400
_SLIPS = (
    (r"^\s*\t", "indent with spaces: YAML allows no tabs"),
    (r"^```", "remove the Markdown fence"),
    (r"^[^:#]*：", "write an ASCII colon and a space after the key, not `：`"),
    (r"^[^:#]*:?[\u00a0\u3000]", "replace the no-break or full-width space with a plain one"),
    (r"[\[{,:]\s*\$\{.*\}.*[\]},]", 'put a variable inside { } or [ ] in quotes: "${NAME}"'),
    (r'"(?:[A-Za-z]:|\.+)\\[^\\]', "write the path with / or in single quotes"),
    (r"(?:^|[\[,:-])\s*\*", 'put a glob that starts with * in quotes: "*"'),
    (r"^\s*[\w-]+: [^\"'{\[]*: ", "put text that holds `: ` in quotes"),
)

Spellings = dict[int, tuple[object, str]]
"""By identity, each number that Python would print otherwise, such as 1.10, with its text."""


@dataclass(slots=True)
class _OpenCollection:
    value: Any
    anchor: str | None
    size_before: int
    key: str | None = None
    height: int = 0
    own_keys: set[str] = field(default_factory=set)
    """Those that no merge brought."""


class Parsed(NamedTuple):
    data: Any
    spellings: Spellings
    repeated_keys: list[str]
    repeated_chars: int = 0


def parse_yaml(text: str, path: Path, *, unique_keys: bool) -> Parsed:
    builder = _Builder(path, unique_keys)
    try:
        data = builder.build(text)
        return Parsed(data, builder.spellings, builder.repeated_keys, builder.repeated_chars)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        if error.problem == "exceeded maximum nesting depth":
            raise too_deep(Location(path, line + 1)) from error
        message = f"not valid YAML: {error.problem} {error.context or ''}".strip()
        line, fix = _likely_slip(text.split("\n"), line)
        raise unusable("bad-syntax", message, Location(path, line + 1), fix) from error
    except yaml.reader.ReaderError as error:
        location = Location(path, text.encode().count(b"\n", 0, error.position) + 1)
        message = f"not valid YAML: {error.reason}"
        raise unusable("bad-syntax", message, location, "remove that character") from error


def _likely_slip(lines: list[str], noticed: int) -> tuple[int, str]:
    """The line and its fix. The parser notices some slips only on the next line."""
    for line in (noticed, noticed - 1):
        for sign, fix in _SLIPS if 0 <= line < len(lines) else ():
            if re.search(sign, lines[line][:_SLIP_CHARS]):
                return line, fix
    return noticed, "correct the YAML there"


def _plain_value(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    if not number.lastindex:
        return int(text)
    return float(text) if math.isfinite(float(text)) else text


class _Builder:
    def __init__(self, path: Path, unique_keys: bool) -> None:
        self._path = path
        self._unique_keys = unique_keys
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._open = [_OpenCollection([], None, 0)]
        self._size = 0
        self.spellings: Spellings = {}
        self.repeated_keys: list[str] = []
        self.repeated_chars = 0

    def build(self, text: str) -> Any:
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            if isinstance(event, yaml.ScalarEvent):
                self._scalar(event)
            elif isinstance(event, yaml.CollectionStartEvent):
                value: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
                self._open.append(_OpenCollection(value, event.anchor, self._size))
                self._check_limits(event, added=2, height=0)
            elif isinstance(event, yaml.CollectionEndEvent):
                self._close(event)
            elif isinstance(event, yaml.AliasEvent):
                self._alias(event)
                if self.repeated_chars > most_growth(len(text)):
                    message = "aliases make the file over 100 times as large"
                    fix = "use fewer of them, or `$ref` in a spec"
                    raise unusable("too-large", message, self._location(event), fix)
        documents = [document for document in self._open[0].value if document is not None]
        if len(documents) > 1:
            message = "the file holds several YAML documents"
            raise unusable("bad-syntax", message, Location(self._path), "keep one in each file")
        return documents[0] if documents else None

    def _scalar(self, event: yaml.ScalarEvent) -> None:
        if self._unique_keys and event.tag and event.tag.startswith("!"):
            fix = "put the text in quotes, or write the value itself"
            raise self._error(f"the tag {event.tag} means nothing here", event, fix)
        parent = self._open[-1]
        is_key = parent.key is None and isinstance(parent.value, dict)
        is_text = is_key or event.style or event.tag == "tag:yaml.org,2002:str"
        value = event.value if is_text else _plain_value(event.value)
        # Python shares its small integers, so their identity tells nothing.
        is_distinct = type(value) is float or (type(value) is int and value > _SHARED_INTEGERS)
        if is_distinct and str(value) != event.value:
            self.spellings[id(value)] = (value, event.value)
        self._size += len(event.value) + 1
        if event.anchor:
            self._anchors[event.anchor] = (value, len(event.value) + 1, 0)
        self._place(value, event)

    def _close(self, event: yaml.Event) -> None:
        closed = self._open.pop()
        height = closed.height + 1
        if closed.anchor:
            self._anchors[closed.anchor] = (closed.value, self._size - closed.size_before, height)
        self._open[-1].height = max(self._open[-1].height, height)
        self._place(closed.value, event)

    def _alias(self, event: yaml.AliasEvent) -> None:
        if event.anchor not in self._anchors:
            fix = "define the anchor earlier, or quote the text if it starts with *"
            raise self._error(f"the alias *{event.anchor} has no finished anchor", event, fix)
        value, size, height = self._anchors[event.anchor]
        self.repeated_chars += size
        self._check_limits(event, added=size, height=height)
        self._open[-1].height = max(self._open[-1].height, height)
        self._place(value, event)

    def _place(self, value: Any, event: yaml.Event) -> None:
        parent = self._open[-1]
        if isinstance(parent.value, list):
            parent.value.append(value)
        elif parent.key is None:
            if isinstance(value, dict | list):
                raise self._error("a key is a list or mapping", event, "put the text in quotes")
            parent.key = str(value)
            if parent.key in parent.own_keys and parent.key != "<<":
                self._repeated(parent.key, event)
            parent.own_keys.add(parent.key)
        else:
            merged = value if isinstance(value, list) else [value]
            if parent.key == "<<" and all(isinstance(mapping, dict) for mapping in merged):
                self._merge(parent, merged)
            else:
                parent.value[parent.key] = value
            parent.key = None

    def _repeated(self, key: str, event: yaml.Event) -> None:
        if self._unique_keys:
            raise self._error(f"the key {key!r} is repeated", event, "merge the two entries")
        self.repeated_keys.append(key)

    def _merge(self, parent: _OpenCollection, mappings: list[dict[str, Any]]) -> None:
        for mapping in mappings:
            for key, value in mapping.items():
                parent.value.setdefault(key, value)

    def _check_limits(self, event: yaml.Event, *, added: int, height: int) -> None:
        self._size += added
        if self._size > MAX_BYTES:
            raise too_large(self._location(event))
        if len(self._open) - 1 + height > MAX_NESTING:
            raise too_deep(self._location(event))

    def _location(self, event: yaml.Event) -> Location:
        return Location(self._path, event.start_mark.line + 1 if event.start_mark else None)

    def _error(self, message: str, event: yaml.Event, fix: str) -> InputError:
        return unusable("bad-syntax", f"not valid YAML: {message}", self._location(event), fix)
