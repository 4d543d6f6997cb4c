"""The items that a result gives a few at a time, wherever they are kept."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, Protocol

from ..common.values import json_text


class Text(NamedTuple):
    """A piece of one item's text, which is its JSON unless the item is a string."""

    piece: str
    chars: int
    """The length of the whole text."""
    is_json: bool


class Items(Protocol):
    async def values(self, start: int, stop: int, room: int) -> list[Any]:
        """Those from `start` to `stop`, as far as their JSON, with a comma each, fits in `room`."""

    async def text(self, offset: int, start: int, stop: int) -> Text: ...


class HeldItems:
    """The items of lists in memory, one list after the other."""

    def __init__(self, lists: list[list[Any]]) -> None:
        self._lists = lists
        self._latest: tuple[Any, str] = None, "null"

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._lists)

    async def values(self, start: int, stop: int, room: int) -> list[Any]:
        found = []
        for item in self._between(start, stop):
            if isinstance(item, str) and len(item) > room:
                break
            room -= len(self.json_of(item)) + 1
            if room < 0:
                break
            found.append(item)
        return found

    async def text(self, offset: int, start: int, stop: int) -> Text:
        (item,) = self._between(offset, offset + 1)
        whole = item if isinstance(item, str) else self.json_of(item)
        return Text(whole[start:stop], len(whole), not isinstance(item, str))

    def json_of(self, item: Any) -> str:
        # One item may be a whole reply, which is measured, quoted and stored in turn.
        if item is not self._latest[0]:
            self._latest = item, json_text(item)
        return self._latest[1]

    def _between(self, start: int, stop: int) -> Iterator[Any]:
        for items in self._lists:
            yield from items[max(start, 0) : max(stop, 0)]
            start, stop = start - len(items), stop - len(items)
