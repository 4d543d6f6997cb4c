"""Sets values in a YAML or JSON file, and leaves every other byte as it was."""

import codecs
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import yaml

from ..diagnostics import Location, unusable
from ..runtime.common.paths import with_path
from .files import read_bytes
from .yaml12 import parse_yaml

_PLAIN = re.compile(r"[^\W\d][\w./ -]*(?<! )")
_READ_AS_NO_TEXT = re.compile(r"(?i)true|false|null|yes|no|on|off|y|n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def one_line(value: Any) -> str:
    """YAML that reads back as this value, also inside braces."""
    if isinstance(value, dict):
        pairs = (f"{one_line(key)}: {one_line(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(one_line, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _READ_AS_NO_TEXT.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


@dataclass(frozen=True)
class EditedFile:
    path: Path
    text: str
    """With its own line ends."""
    byte_order_mark: bytes
    encoding: str

    @classmethod
    def open(cls, path: Path) -> Self:
        data = read_bytes(path)
        marked = (each for each in _BYTE_ORDER_MARKS if data.startswith(each[0]))
        mark, encoding = next(marked, (b"", json.detect_encoding(data)))
        return cls(path, data.removeprefix(mark).decode(encoding), mark, encoding)

    def to_bytes(self) -> bytes:
        return self.byte_order_mark + self.text.encode(self.encoding)

    @property
    def data(self) -> Any:
        return parse_yaml(re.sub("\r\n?", "\n", self.text), self.path, unique_keys=True)[0]

    def with_value(self, keys: Sequence[str], value: Any) -> Self:
        """A list that is there already must be the start of `value`."""
        edited = replace(self, text=_Editor(self.text).set(keys, value))
        if edited.data != with_path(self.data, keys, value):
            message = f"{'.'.join(keys)} cannot be set alone, as where an alias shares its entry"
            raise unusable("cannot-edit", message, Location(self.path), "make the change by hand")
        return edited


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
        self._is_json = text.lstrip().startswith("{")
        # Only PyYAML's parser in Python counts characters, and it takes no tab as a space.
        root = yaml.compose(text.replace("\t", " "), Loader=yaml.BaseLoader)
        assert root is not None, "the file holds a mapping"
        self._root: yaml.Node = root

    def set(self, keys: Sequence[str], value: Any) -> str:
        node, holder = self._root, self._root
        for depth, key in enumerate(keys):
            nested = with_path(None, keys[depth:], value)
            if not isinstance(node, yaml.MappingNode):
                return self._fill(holder, node, nested, len(keys) - depth)
            if not (pair := _pair(node, key)):
                return self._add_key(node, nested, len(keys) - depth)
            holder, node = pair
        if isinstance(node, yaml.SequenceNode) and isinstance(value, list):
            return self._add_items(node, value[len(node.value) :])
        if isinstance(node, yaml.MappingNode) and not node.flow_style and isinstance(value, dict):
            return self._replace_block(keys, node, value)
        return self._replace(node, value)

    def _fill(self, key: yaml.Node, empty: yaml.Node, nested: Any, levels: int) -> str:
        starts_line = not self._before(key).strip()
        if self._is_json or empty.value or not starts_line:
            return self._replace(empty, nested)
        return self._add_lines(key, _block(nested, levels), key.start_mark.column + 2)

    def _add_key(self, mapping: yaml.MappingNode, nested: Any, levels: int) -> str:
        if mapping.flow_style:
            return self._add_in_flow(mapping, self._written(nested)[1:-1])
        last = mapping.value[-1][0]
        return self._add_lines(last, _block(nested, levels), last.start_mark.column)

    def _add_items(self, sequence: yaml.SequenceNode, items: list[Any]) -> str:
        if sequence.flow_style:
            return self._add_in_flow(sequence, self._written(items)[1:-1])
        last = sequence.value[-1]
        lines = [f"- {one_line(item)}" for item in items]
        return self._add_lines(last, lines, self._before(last).find("-"))

    def _add_in_flow(self, node: yaml.CollectionNode, written: str) -> str:
        if not node.value:
            return self._spliced(node.end_mark.index - 1, node.end_mark.index - 1, written)
        last = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return self._spliced(last.end_mark.index, last.end_mark.index, f", {written}")

    def _add_lines(self, after: yaml.Node, lines: list[str], indent: int) -> str:
        """They follow the line of `after`, and all that is indented under it."""
        depth = len(self._before(after)) - len(self._before(after).lstrip())
        own, *following = _LINE.finditer(self._text, after.start_mark.index)
        end = own.end()
        for line in following:
            content = line[0].lstrip()
            column = len(line[0]) - len(content)
            is_its_item = column == depth and re.match(r"-\s", content)
            if content and (column > depth or is_its_item):
                end = line.end()
            elif content and not content.startswith("#"):
                break
        added = "".join(f"{' ' * indent}{line}{self._newline}" for line in lines)
        start = "" if self._text[end - 1] in "\r\n" else self._newline
        return self._spliced(end, end, start + added)

    def _replace_block(self, keys: Sequence[str], node: yaml.Node, value: dict[str, Any]) -> str:
        """Key by key, so that the comments between them stay."""
        stale = next((pair for pair in node.value if pair[0].value not in value), None)
        if stale and len(node.value) > 1:
            return _Editor(self._without(*stale)).set(keys, value)
        text = self._text
        for key, item in value.items():
            text = _Editor(text).set([*keys, key], item)
        return _Editor(text).set(keys, value) if stale else text

    def _without(self, key: yaml.Node, value: yaml.Node) -> str:
        rest = next(_LINE.finditer(self._text, value.end_mark.index))
        if comment := rest[0].lstrip():
            return self._spliced(key.start_mark.index, rest.end(), comment)
        return self._spliced(key.start_mark.index - key.start_mark.column, rest.end(), "")

    def _replace(self, node: yaml.Node, value: Any) -> str:
        start, end = node.start_mark.index, node.end_mark.index
        return self._spliced(start, end, f"{'' if end > start else ' '}{self._written(value)}")

    def _written(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False) if self._is_json else one_line(value)

    def _before(self, node: yaml.Node) -> str:
        return self._text[node.start_mark.index - node.start_mark.column : node.start_mark.index]

    def _spliced(self, start: int, end: int, written: str) -> str:
        return self._text[:start] + written + self._text[end:]


def _pair(mapping: yaml.MappingNode, key: str) -> tuple[yaml.Node, yaml.Node] | None:
    return next((pair for pair in mapping.value if pair[0].value == key), None)


def _block(nested: dict[str, Any], levels: int) -> list[str]:
    ((key, value),) = nested.items()
    if levels == 1:
        return [f"{one_line(key)}: {one_line(value)}"]
    return [f"{one_line(key)}:", *(f"  {line}" for line in _block(value, levels - 1))]
