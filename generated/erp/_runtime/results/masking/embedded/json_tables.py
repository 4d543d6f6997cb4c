"""Finds the cells of wanted columns in JSON inside a text, where a table is given as lists."""

import re
from array import array
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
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
_NO_VALUE = re.compile("null|None|[Tt]rue|[Ff]alse")


class _Row(list[Any]):
    __slots__ = ("places",)
    places: "array[int]"
    """The start and the end of each item."""


@dataclass(slots=True)
class _Open:
    start: int
    items: _Row


class JsonTables:
    """Reads brackets, strings and words, and so also a document that is cut off or is Python's."""

    def __init__(self, text: str, wants: Callable[[str], bool]) -> None:
        self._text, self.covers = text, wants
        self._open: deque[_Open] = deque(maxlen=MAX_NESTING)
        self._spans: list[Span] = []

    def spans(self) -> list[Span]:
        text, position = self._text, 0
        while (position := (_BETWEEN if self._open else _OUTSIDE).end(text, position)) < len(text):
            position = self._take(position)
        while self._open:
            self._close(len(text))
        return self._spans

    def _take(self, start: int) -> int:
        text, mark = self._text, self._text[start]
        if mark in "[{":
            self._open.append(_Open(start, items := _Row()))
            items.places = array("q")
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
        self._add(None if _NO_VALUE.fullmatch(text, start, end) else 0, start, end)
        return end

    def _add(self, value: Any, start: int, end: int) -> None:
        if self._open:
            self._open[-1].items.append(value)
            self._open[-1].items.places.extend((start, end))

    def _close(self, end: int) -> None:
        closed = self._open.pop()
        items, value = closed.items, None
        if self._text[closed.start] == "{":
            members = zip(items[::2], items[1::2], strict=False)
            value = {key: item for key, item in members if isinstance(key, str)}
        if items:
            for row, index in tables.hidden_cells(items if value is None else value, self):
                assert isinstance(row, _Row)
                self._hide(*row.places[2 * index : 2 * index + 2])
        self._add(items if value is None else value, closed.start, end)

    def _hide(self, start: int, end: int) -> None:
        is_string, is_cut = self._text[start] in STRING, end == len(self._text)
        self._spans.append(Span(start + is_string, end, "" if is_string else '"', is_cut))
