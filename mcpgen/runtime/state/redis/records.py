"""Records in Redis: a string for each, and an index for each kind."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from ...common.values import encode_json
from .. import losses
from ..store import FORMAT, MAX_BULKY_BYTES, LaterFormat
from .link import Link, Script, ScriptCall
from .presence import Presence

_ANY = b"*"
_NONE = b""


class RedisRecords:
    """Each record carries its own format, so that two versions can run side by side."""

    def __init__(self, link: Link, prefix: str) -> None:
        self._link = link
        self._prefix = prefix
        self._presence = Presence(link, prefix, self._note_loss)
        self._write_script = Script(link, "write_record")
        self._keys_script = Script(link, "list_keys")

    async def put(
        self, kind: str, key: str, value: Any, ttl: float, *, bulky: bool = False
    ) -> None:
        await self._presence.announce()
        await self._write_script(*self._change(kind, key, _ANY, _encode(value), ttl, bulky))

    async def put_many(self, kind: str, records: Mapping[str, Any], ttl: float) -> None:
        await self._presence.announce()
        await self._write_script.for_each(
            [self._change(kind, key, _ANY, _encode(records[key]), ttl, True) for key in records]
        )

    async def delete(self, kind: str, keys: Sequence[str]) -> None:
        await self._write_script.for_each([self._change(kind, key, _ANY, _NONE) for key in keys])

    async def get(self, kind: str, key: str) -> Any:
        return _decode(await self._read(kind, key))

    async def take(self, kind: str, key: str) -> Any:
        while stored := await self._read(kind, key):
            value = _decode(stored)
            if await self._write(kind, key, stored, _NONE):
                return value
        return None

    async def swap(self, kind: str, key: str, old: Any, new: Any, ttl: float) -> bool:
        # Compared here, since equal values may differ as text.
        stored = await self._read(kind, key)
        return _decode(stored) == old and await self._write(kind, key, stored, _encode(new), ttl)

    async def keys(self, kind: str) -> list[str]:
        found = await self._keys_script([f"{self._prefix}index:{kind}"], ())
        return [key.decode() for key in found]

    async def look_for_loss(self) -> None:
        await self._presence.look()

    async def _note_loss(self) -> None:
        record = _encode(losses.loss_record("Redis was emptied, or restarted without its data"))
        change = self._change(losses.KIND, losses.KEY, _ANY, record, losses.KEPT_SECONDS)
        await self._write_script(*change)

    async def _read(self, kind: str, key: str) -> bytes:
        name = f"{self._prefix}record:{kind}:{key}"
        return await self._link.run(lambda: self._link.client.get(name)) or _NONE

    async def _write(
        self, kind: str, key: str, expected: bytes, new: bytes, ttl: float = 0
    ) -> bool:
        await self._presence.announce()
        return bool(await self._write_script(*self._change(kind, key, expected, new, ttl)))

    def _change(
        self, kind: str, key: str, expected: bytes, new: bytes, ttl: float = 0, bulky: bool = False
    ) -> ScriptCall:
        # Half of Redis's memory stays free for what must not be lost.
        room = min(MAX_BULKY_BYTES, self._link.max_memory // 2 or MAX_BULKY_BYTES) if bulky else 0
        names = (f"record:{kind}:{key}", f"index:{kind}", "bulk", "bulk-sizes")
        keys = [self._prefix + name for name in names]
        arguments = (self._prefix, kind, key, expected, new, max(math.ceil(ttl * 1000), 1), room)
        return keys, arguments


def _encode(value: Any) -> bytes:
    return b"%d %b" % (FORMAT, encode_json(value))


def _decode(stored: bytes) -> Any:
    if not stored:
        return None
    version, _, data = stored.partition(b" ")
    if int(version) > FORMAT:
        message = f"The server cannot use this: a later mcpgen wrote it, in format {int(version)}."
        raise LaterFormat("unavailable", f"{message} Tell the user.")
    return msgspec.json.decode(data)
