"""A result's items in small records, so that a part is read without the rest."""

from bisect import bisect_right
from collections.abc import Awaitable, Callable, Iterator
from itertools import accumulate
from typing import Any

import msgspec

from ..common.values import json_text
from .items import HeldItems, Text

_CHARS = 32_000
"""Part of the stored format: a place in a long item gives its chunk by division."""


class Chunk(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str
    """Short items as lines of JSON, or a piece of one long item's text."""
    of: int | None = None
    """The length of that long text."""
    is_json: bool = True


def chunks_of(items: HeldItems) -> Iterator[tuple[Chunk, int]]:
    """Each with the number of items that begin in it."""
    lines: list[str] = []
    size = 0
    for item in items:
        line = items.short_json(item, _CHARS)
        if lines and (line is None or size + len(line) > _CHARS):
            yield Chunk("\n".join(lines)), len(lines)
            lines, size = [], 0
        if line is not None:
            lines.append(line)
            size += len(line) + 1
            continue
        chars = sum(map(len, items.pieces(item, _CHARS)))
        for number, piece in enumerate(items.pieces(item, _CHARS)):
            yield Chunk(piece, chars, not isinstance(item, str)), int(number == 0)
    if lines:
        yield Chunk("\n".join(lines)), len(lines)


class StoredItems:
    """Reads for one call. `counts` has the number of items that begin in each chunk."""

    def __init__(self, counts: list[int], load: Callable[[int], Awaitable[Chunk]]) -> None:
        self._starts = [0, *accumulate(counts)]
        self._load = load
        self._loaded: dict[int, Chunk] = {}

    async def values(self, start: int, stop: int, room: int) -> list[Any]:
        found: list[Any] = []
        while (offset := start + len(found)) < stop:
            number, chunk = await self._chunk_with(offset)
            if chunk.of is None:
                first = self._starts[number]
                lines = _lines(chunk, offset - first, stop - first)
            elif chunk.of < room:
                text = await self.text(offset, 0, chunk.of)
                lines = [text.piece if text.is_json else json_text(text.piece)]
            else:
                break
            for line in lines:
                room -= len(line) + 1
                if room < 0:
                    return found
                found.append(msgspec.json.decode(line))
        return found

    async def text(self, offset: int, start: int, stop: int) -> Text:
        number, chunk = await self._chunk_with(offset)
        if chunk.of is None:
            place = offset - self._starts[number]
            (line,) = _lines(chunk, place, place + 1)
            is_json = not line.startswith('"')
            whole = line if is_json else msgspec.json.decode(line)
            return Text(whole[start:stop], len(whole), is_json)
        pieces = [
            (await self._chunk(number + at // _CHARS)).text[max(start - at, 0) : stop - at]
            for at in range(start - start % _CHARS, min(stop, chunk.of), _CHARS)
        ]
        return Text("".join(pieces), chunk.of, chunk.is_json)

    async def _chunk_with(self, offset: int) -> tuple[int, Chunk]:
        """The chunk in which this item begins."""
        number = bisect_right(self._starts, offset) - 1
        return number, await self._chunk(number)

    async def _chunk(self, number: int) -> Chunk:
        if number not in self._loaded:
            self._loaded[number] = await self._load(number)
        return self._loaded[number]


def _lines(chunk: Chunk, start: int, stop: int) -> list[str]:
    return chunk.text.split("\n", stop)[start:stop]
