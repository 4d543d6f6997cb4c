"""Finds the cells of wanted columns in JSON inside a text, where a table is given as lists."""

from array import array
from collections import deque
from collections.abc import Callable
from typing import Any

from ....common.values import MAX_NESTING
from .. import tables
from ..pairs import LONGEST_NAME
from ..scanning import Run
from ..spans import Span
from .escapes import STRING, unescaped

_OUTSIDE = Run(r"[^\[{]")
_BETWEEN = Run(r"[\s,:]")
_SCALAR = Run(r"""[^\s,:\[\]{}"']""")
_CONSTANTS = {"null": None, "None": None} | dict.fromkeys(("true", "True", "false", "False"), True)


class _Row(list[Any]):
    __slots__ = ("places", "start")
    start: int
    places: "array[int]"
    """The start and the end of each item."""


class JsonTables:
    """Reads brackets, strings and words, and so also a document that is cut off or is Python's."""

    def __init__(self, text: str, wants: Callable[[str], bool]) -> None:
        self._text, self.covers = text, wants
        self._open: deque[_Row] = deque(maxlen=MAX_NESTING)
        self._by_table: dict[int, list[Span]] = {}
        """By where each starts. The object around a list may yet show that it has no headings."""

    def spans(self) -> list[Span]:
        text, position = self._text, 0
        while (position := (_BETWEEN if self._open else _OUTSIDE).end(text, position)) < len(text):
            position = self._take(position)
        while self._open:
            self._close(len(text))
        return [span for spans in self._by_table.values() for span in spans]

    def _take(self, start: int) -> int:
        text, mark = self._text, self._text[start]
        if mark in "[{":
            self._open.append(items := _Row())
            items.start, items.places = start, array("q")
            return start + 1
        if mark in "]}":
            self._close(start + 1)
            return start + 1
        # Nothing longer is a name.
        if mark in STRING:
            end = STRING[mark].end(text, start + 1)
            self._add(unescaped(text[start + 1 : min(end, start + 2 * LONGEST_NAME)]), start, end)
            return end + 1
        end = _SCALAR.end(text, start)
        self._add(_CONSTANTS.get(text[start : min(end, start + LONGEST_NAME)], 0), start, end)
        return end

    def _add(self, value: Any, start: int, end: int) -> None:
        if self._open:
            self._open[-1].append(value)
            self._open[-1].places.extend((start, end))

    def _close(self, end: int) -> None:
        items = self._open.pop()
        value: Any = items
        if self._text[items.start] == "{":
            members = zip(items[::2], items[1::2], strict=False)
            value = {key: item for key, item in members if isinstance(key, str)}
            for key in tables.keys_without_heading_row(value):
                self._by_table.pop(value[key].start, None)
        if items and (spans := [self._span(*cell) for cell in tables.hidden_cells(value, self)]):
            self._by_table[items.start] = spans
        self._add(value, items.start, end)

    def _span(self, row: tables.Row, index: int) -> Span:
        assert isinstance(row, _Row)
        start, end = row.places[2 * index : 2 * index + 2]
        is_string, is_cut = self._text[start] in STRING, end == len(self._text)
        return Span(start + is_string, end, "" if is_string else '"', is_cut)
