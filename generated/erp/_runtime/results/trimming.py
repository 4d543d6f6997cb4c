"""Cuts a reply into results that each hold valid JSON and fit the tool's limits.

However large the reply, the work here is bounded by the size of a part or of one item.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import msgspec

from ..common.abbreviation import _MAX_DEPTH, _size, excerpt
from ..common.values import nests_too_deep
from .items import HeldItems, Items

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


class Frame(msgspec.Struct, frozen=True):
    """What stands around the items in every part. Without `lists`, the reply is the one item."""

    value: Any = None
    lists: tuple[tuple[_Path, int], ...] = ()
    """The place and length of each list that is empty in `value`."""

    @property
    def count(self) -> int:
        return sum(length for _, length in self.lists) or 1

    def paths_from(self, offset: int) -> Iterator[_Path]:
        """The place of the list for this item and each after it."""
        for path, length in self.lists or [((), 1)]:
            yield from repeat(path, length - offset)
            offset = max(offset - length, 0)

    def around(self, offset: int, items: list[Any]) -> Any:
        if not self.lists:
            return items[0] if items else None
        lists, start = {}, -offset
        for path, length in self.lists:
            lists[path] = items[max(start, 0) : max(start + length, 0)]
            start += length
        return _with_lists(self.value, lists)


def may_fit(data: Any, room: int) -> bool:
    """False for a large value, which this neither serialises nor walks to its end."""
    return not _exceeds(data, room, (dict, list))


def fits(data: Any, text: str, max_items: int) -> bool:
    """Whether the value can go out whole, given that `text`, which holds its JSON, is short."""
    # Few brackets or commas spare most results a walk.
    lists = text.count("[")
    may_be_long = lists and text.count(",") >= max_items
    if may_be_long and any(len(items) > max_items for _, items in lists_in(data)):
        return False
    return lists + text.count("{") <= _MAX_DEPTH or not nests_too_deep(data, _MAX_DEPTH)


def split(data: Any, max_items: int, room: int) -> tuple[Frame, HeldItems]:
    """`room` is how many characters the fields of a part may take."""
    paged = _lists_to_page(data, max_items, room)
    value = _with_lists(data, {path: [] for path in paged}) if paged else None
    if not paged or nests_too_deep(value, _MAX_DEPTH):
        return Frame(), HeldItems([[data]])
    lengths = tuple((path, len(items)) for path, items in paged.items())
    return Frame(value, lengths), HeldItems(list(paged.values()))


class Layout:
    """A frame and the items that are dealt into it, a part at a time."""

    def __init__(self, frame: Frame, items: Items, *, max_items: int, room: int) -> None:
        self.count = frame.count
        self._frame = frame
        self._items = items
        self._max_items = max_items
        self._room = room

    async def part(self, position: Position) -> Part:
        offset = position.offset
        if position.char is not None:
            return await self._text_part(offset, position.char)
        room = self._room - _size({"data": self._frame.around(offset, [])})
        items = await self._items.values(offset, min(offset + self._max_items, self.count), room)
        shallow = []
        for path, item in zip(self._frame.paths_from(offset), items, strict=False):
            if nests_too_deep(item, _MAX_DEPTH - len(path)):
                break
            shallow.append(item)
        if not shallow:
            return await self._excerpt(offset)
        return Part({"data": self._frame.around(offset, shallow)}, self._at(offset + len(shallow)))

    def _at(self, offset: int) -> Position | None:
        return Position(offset) if offset < self.count else None

    async def _excerpt(self, offset: int) -> Part:
        start, chars, _ = await self._items.text(offset, 0, _EXCERPT_HEAD + 1)
        end = await self._items.text(offset, max(chars - _EXCERPT_TAIL, len(start)), chars)

        def fields(head: int) -> dict[str, Any]:
            shown = excerpt(start + end.piece, head, head * _EXCERPT_TAIL // _EXCERPT_HEAD)
            return {"data": self._frame.around(offset, [shown]), "excerpt": {"chars": chars}}

        return Part(fields(self._most_that_fits(fields, _EXCERPT_HEAD)), Position(offset, 0))

    async def _text_part(self, offset: int, char: int) -> Part:
        piece, chars, is_json = await self._items.text(offset, char, char + max(self._room, 0))

        def fields(length: int) -> dict[str, Any]:
            span = {"from": char, "to": char + length, "of": chars}
            kind = "json" if is_json else "text"
            return {"data": piece[:length], "text": {**span, "format": kind}}

        length = self._most_that_fits(fields, len(piece))
        goes_on = char + length < chars
        following = Position(offset, char + length) if goes_on else self._at(offset + 1)
        return Part(fields(length), following)

    def _most_that_fits(self, fields: Callable[[int], Any], most: int) -> int:
        lengths = range(1, most + 1)
        return bisect_right(lengths, self._room, key=lambda length: _size(fields(length)))


def lists_in(value: Any, path: _Path = ()) -> Iterator[tuple[_Path, list[Any]]]:
    """The value itself if it is a list, or else the lists inside its wrapper objects."""
    if isinstance(value, list):
        yield path, value
    elif isinstance(value, dict):
        for key, child in value.items():
            if isinstance(child, dict | list):
                yield from lists_in(child, (*path, key))


def _lists_to_page(data: Any, max_items: int, room: int) -> dict[_Path, list[Any]]:
    """Every overlong list, and the largest others until the frame is small; none if it never is."""
    if _exceeds(data, room, (dict,)):
        return {}
    lists = {path: items for path, items in lists_in(data) if items}
    if not lists:
        return {}
    chosen = {path for path, items in lists.items() if len(items) > max_items or len(lists) == 1}
    sizes = {path: _size_up_to(items, room) for path, items in lists.items() if path not in chosen}
    frame = _size(_with_lists(data, {path: [] for path in lists})) + sum(sizes.values())
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if not chosen or frame > room // 3:
            chosen.add(path)
            frame -= sizes[path]
    if frame > room * 3 // 4:
        return {}
    return {path: items for path, items in lists.items() if path in chosen}


def _exceeds(data: Any, room: int, containers: tuple[type[Any], ...]) -> bool:
    """Whether these containers and their texts are certainly too long or too deep for a part."""
    pending = [(data, 1)]
    while pending:
        value, depth = pending.pop()
        is_container = isinstance(value, containers)
        if (is_container or isinstance(value, str)) and (room := room - len(value)) < 0:
            return True
        if is_container:
            if depth > _MAX_DEPTH:
                return True
            children = value.values() if isinstance(value, dict) else value
            pending += zip(children, repeat(depth + 1))
    return False


def _size_up_to(items: list[Any], most: int) -> int:
    """The characters between a list's brackets, or some number above `most`."""
    size = -1
    for item in items:
        size += _size(item) + 1
        if size > most:
            break
    return size


def _with_lists(value: Any, lists: Mapping[_Path, list[Any]], path: _Path = ()) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(child, lists, (*path, key)) for key, child in value.items()}
    return lists.get(path, value)
