"""Results in the store: a small record for each, and its items in chunks beside it."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from ..common.errors import ToolError
from ..state import Store, loss_notice
from .chunks import Chunk, StoredItems, chunks_of
from .items import HeldItems
from .trimming import Frame

# A server that knows only whole records finds nothing under the other kinds, and says so.
_WHOLE, _CHUNKED, _CHUNK = "result", "parts", "chunk"
_CHUNKS_AT_ONCE = 32


class Origin(msgspec.Struct, frozen=True, kw_only=True):
    """All of a stored page but its data."""

    user: str
    tool: str
    start: int
    """The number of items on the upstream's earlier pages."""
    reserved: int
    """The characters that each part leaves free."""
    incomplete: str | None = None
    """What the last part says in place of `more`."""
    next: str | None
    """The sealed request for the upstream's next page."""
    reach: str = ""
    """The `ToolCall.reach` of the call that it answered."""
    max_items: int | None = None
    """From `result_limit`, in place of the tool's own."""


class ChunkedRecord(msgspec.Struct, frozen=True):
    origin: Origin
    frame: Frame
    counts: list[int]
    """The number of items that begin in each chunk."""
    only_chunk: Chunk | None
    """Saves a small result a second record."""


class WholeRecord(msgspec.Struct, frozen=True):
    """The first format, which is still read."""

    origin: Origin
    data: Any


class ResultRecords:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def put(
        self, result_id: str, origin: Origin, frame: Frame, items: HeldItems, ttl: float
    ) -> None:
        key, chunks = stored_key(origin.user, result_id), chunks_of(items)
        first = list(islice(chunks, 2))
        if len(first) == 1:
            ((only_chunk, count),) = first
            record = ChunkedRecord(origin, frame, [count], only_chunk)
        else:
            counts = await self._put_chunks(key, chain(first, chunks), ttl)
            record = ChunkedRecord(origin, frame, counts, None)
        await self._store.put(_CHUNKED, key, record, ttl, bulky=True)

    async def get(self, user: str, result_id: str) -> ChunkedRecord | WholeRecord:
        key = stored_key(user, result_id)
        record: ChunkedRecord | WholeRecord | None = None
        if stored := await self._store.get(_CHUNKED, key):
            record = msgspec.convert(stored, ChunkedRecord)
        elif stored := await self._store.get(_WHOLE, key):
            record = WholeRecord(msgspec.convert(stored, Origin), stored["data"])
        if record is None or record.origin.user != user:
            raise await self._not_found("No such result is stored; it may have expired.")
        return record

    def items(self, result_id: str, record: ChunkedRecord) -> StoredItems:
        key = stored_key(record.origin.user, result_id)

        async def load(number: int) -> Chunk:
            if record.only_chunk:
                return record.only_chunk
            if stored := await self._store.get(_CHUNK, f"{key}.{number}"):
                return msgspec.convert(stored, Chunk)
            raise await self._not_found(
                "This part of the result is no longer stored, so the parts so far are not all of "
                "it. It has expired, or made room for newer results."
            )

        return StoredItems(record.counts, load)

    async def count(self, user: str) -> int:
        return len(await self._keys(_WHOLE, user)) + len(await self._keys(_CHUNKED, user))

    async def remove(self, user: str) -> None:
        for kind in (_WHOLE, _CHUNKED, _CHUNK):
            if keys := await self._keys(kind, user):
                await self._store.delete(kind, keys)

    async def _put_chunks(
        self, key: str, chunks: Iterator[tuple[Chunk, int]], ttl: float
    ) -> list[int]:
        """A few at a time, so that little is held and other calls run in between."""
        counts: list[int] = []
        while batch := list(islice(chunks, _CHUNKS_AT_ONCE)):
            numbered = enumerate(batch, len(counts))
            await self._store.put_many(_CHUNK, {f"{key}.{n}": c for n, (c, _) in numbered}, ttl)
            counts += (count for _, count in batch)
        return counts

    async def _not_found(self, cause: str) -> ToolError:
        advice = "If it came from a read, make that call again."
        return ToolError("not_found", f"{await loss_notice(self._store)}{cause} {advice}")

    async def _keys(self, kind: str, user: str) -> list[str]:
        return [key for key in await self._store.keys(kind) if key.rpartition("/")[0] == user]


def stored_key(user: str, record_id: str) -> str:
    """Keys name their owner, so that one caller's records can be listed without reading any."""
    return f"{user}/{record_id}"
