"""Cuts a reply into results that each hold valid JSON and fit the tool's limits."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..common.abbreviation import _MAX_DEPTH, _size, excerpt
from ..common.paths import with_path
from ..common.values import json_text, nests_too_deep

_EXCERPT_HEAD = 800
_EXCERPT_TAIL = 200
_Path = tuple[str, ...]


class Position(NamedTuple):
    offset: int
    """The number of items before this place."""
    char: int | None = None
    """While the text of one oversized item is walked: the characters before this place."""


@dataclass(frozen=True)
class Part:
    fields: dict[str, Any]
    """`data`, and `excerpt` or `text` where it is not the value itself."""
    next: Position | None


def fits(data: Any, max_items: int) -> bool:
    """Whether the value can go out whole, given that its text is short enough."""
    short_lists = all(len(items) <= max_items for _, items in lists_in(data))
    return short_lists and not nests_too_deep(data, _MAX_DEPTH)


class Layout:
    """A value as a frame and the items that are dealt into it, a page at a time.

    `room` is how many characters the fields of a part may take.
    """

    def __init__(self, data: Any, *, max_items: int, room: int) -> None:
        self._max_items = max_items
        self._room = room
        paged = _lists_to_page(data, max_items, room)
        self._frame = _with_lists(data, {path: [] for path, _ in paged})
        if nests_too_deep(self._frame, _MAX_DEPTH):
            paged = []
        self._whole = not paged
        self._items = [(path, item) for path, items in paged for item in items] or [((), data)]

    def __len__(self) -> int:
        return len(self._items)

    def part(self, position: Position) -> Part:
        if position.char is not None:
            return self._text_part(position.offset, position.char)
        end, room = position.offset, self._room - _size({"data": self._framed([])})
        for path, item in self._items[position.offset : position.offset + self._max_items]:
            room -= _size(item) + 1
            if room < 0 or nests_too_deep(item, _MAX_DEPTH - len(path)):
                break
            end += 1
        if end == position.offset:
            return self._excerpt(position.offset)
        data = self._framed(self._items[position.offset : end])
        return Part({"data": data}, Position(end) if end < len(self) else None)

    def _framed(self, items: list[tuple[_Path, Any]]) -> Any:
        if self._whole:
            return items[0][1] if items else None
        lists: dict[_Path, list[Any]] = {}
        for path, item in items:
            lists.setdefault(path, []).append(item)
        return _with_lists(self._frame, lists)

    def _excerpt(self, offset: int) -> Part:
        path, item = self._items[offset]
        text = _text_of(item)

        def fields(head: int) -> dict[str, Any]:
            data = self._framed(
                [(path, excerpt(text, head, head * _EXCERPT_TAIL // _EXCERPT_HEAD))]
            )
            return {"data": data, "excerpt": {"chars": len(text)}}

        return Part(fields(self._most_that_fits(fields, _EXCERPT_HEAD)), Position(offset, 0))

    def _text_part(self, offset: int, char: int) -> Part:
        item = self._items[offset][1]
        text = _text_of(item)

        def fields(length: int) -> dict[str, Any]:
            span = {"from": char, "to": char + length, "of": len(text)}
            kind = "text" if isinstance(item, str) else "json"
            return {"data": text[char : char + length], "text": {**span, "format": kind}}

        length = self._most_that_fits(fields, max(min(len(text) - char, self._room), 0))
        if char + length < len(text):
            return Part(fields(length), Position(offset, char + length))
        return Part(fields(length), Position(offset + 1) if offset + 1 < len(self) else None)

    def _most_that_fits(self, fields: Callable[[int], Any], most: int) -> int:
        lengths = range(1, most + 1)
        return bisect_right(lengths, self._room, key=lambda length: _size(fields(length)))


def _text_of(item: Any) -> str:
    return item if isinstance(item, str) else json_text(item)


def lists_in(value: Any, path: _Path = ()) -> Iterator[tuple[_Path, list[Any]]]:
    """The value itself if it is a list, or else the lists inside its wrapper objects."""
    if isinstance(value, list):
        yield path, value
    elif isinstance(value, dict):
        for key, child in value.items():
            if isinstance(child, dict | list):
                yield from lists_in(child, (*path, key))


def _lists_to_page(data: Any, max_items: int, room: int) -> list[tuple[_Path, list[Any]]]:
    """Every overlong list, and the largest others until the frame is small; none if it never is."""
    lists = {path: items for path, items in lists_in(data) if items}
    sizes = {path: _size(items) - len("[]") for path, items in lists.items()}
    chosen = {path for path, items in lists.items() if len(items) > max_items}
    frame = _size(data) - sum(sizes[path] for path in chosen)
    for path in sorted(lists, key=sizes.__getitem__, reverse=True):
        if path not in chosen and (not chosen or frame > room // 3):
            chosen.add(path)
            frame -= sizes[path]
    if frame > room * 3 // 4:
        return []
    return [(path, items) for path, items in lists.items() if path in chosen]


def _with_lists(frame: Any, lists: dict[_Path, list[Any]]) -> Any:
    for path, items in lists.items():
        frame = with_path(frame, list(path), items) if path else items
    return frame
