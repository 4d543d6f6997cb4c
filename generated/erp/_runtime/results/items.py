"""The items that a result gives a few at a time, wherever they are kept."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, Protocol

from ..common.values import encode_json

MOST_BYTES_PER_CHAR = 4
_PIECE = 100_000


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
        self._latest: tuple[Any, bytes] = None, b"null"

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._lists)

    async def values(self, start: int, stop: int, room: int) -> list[Any]:
        found = []
        for item in self._between(start, stop):
            text = self.short_json(item, room)
            if text is None or (room := room - len(text) - 1) < 0:
                break
            found.append(item)
        return found

    async def text(self, offset: int, start: int, stop: int) -> Text:
        (item,) = self._between(offset, offset + 1)
        wanted, chars = "", 0
        for piece in self.pieces(item, _PIECE):
            wanted += piece[max(start - chars, 0) : max(stop - chars, 0)]
            chars += len(piece)
        return Text(wanted, chars, not isinstance(item, str))

    def short_json(self, item: Any, most: int) -> str | None:
        """None for an item whose text is longer than `most`."""
        if isinstance(item, str) and len(item) > most:
            return None
        encoded = self._encoded(item)
        if isinstance(item, str) or len(encoded) <= most:
            return encoded.decode()
        is_short = len(encoded) <= most * MOST_BYTES_PER_CHAR and len(encoded.decode()) <= most
        return encoded.decode() if is_short else None

    def pieces(self, item: Any, size: int) -> Iterator[str]:
        """The item's text, which as one string could take four bytes for each character."""
        if isinstance(item, str):
            yield from (item[at : at + size] for at in range(0, len(item), size))
            return
        encoded, rest = self._encoded(item), ""
        slices = (encoded[at : at + size] for at in range(0, len(encoded), size))
        for text in codecs.iterdecode(slices, "utf-8"):
            if len(rest := rest + text) > size:
                yield rest[:size]
                rest = rest[size:]
        yield rest

    def _encoded(self, item: Any) -> bytes:
        # One item may be a whole reply, which is measured, quoted and stored in turn.
        if item is not self._latest[0]:
            self._latest = item, encode_json(item)
        return self._latest[1]

    def _between(self, start: int, stop: int) -> Iterator[Any]:
        for items in self._lists:
            yield from items[max(start, 0) : max(stop, 0)]
            start, stop = start - len(items), stop - len(items)
