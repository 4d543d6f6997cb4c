"""The store that needs no set-up: records in a SQLite file, budgets in this process."""

import asyncio
import contextlib
import contextvars
import logging
import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..common.errors import ToolError
from ..common.values import encode_json
from .database import PUT
from .local_rates import LocalRates
from .state_file import StateFile
from .store import MAX_BULKY_BYTES, Rate

T = TypeVar("T")
_SWEEP_SECONDS = 60
_LOOK_SECONDS = 1
_EVICT = """
    DELETE FROM records WHERE rowid IN (
        SELECT id FROM (
            SELECT rowid AS id, sum(bulk) OVER (ORDER BY expires DESC) AS newer
            FROM records WHERE bulk > 0
        ) WHERE newer > ?
    )
"""
_DELETE = "DELETE FROM records WHERE kind = ? AND key = ?"
_log = logging.getLogger("mcpgen")


class EmbeddedStore:
    def __init__(self, folder: Path, server: str) -> None:
        self._file = StateFile(folder / f"{server}.state.db")
        # In a file of its own, so that a copy of the database alone gives nothing away.
        self._key_path = folder / f"{server}.state.key"
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="state")
        self._looking: asyncio.Task[None] | None = None
        self._rates = LocalRates()
        self._secret = b""
        self._sweep_at = 0.0
        self._bulk_since_sweep = 0

    async def put(
        self, kind: str, key: str, value: Any, ttl: float, *, bulky: bool = False
    ) -> None:
        def write(database: sqlite3.Connection) -> None:
            data = encode_json(value)
            bulk = len(data) if bulky else 0
            database.execute(PUT, (kind, key, time.time() + ttl, bulk, data))
            self._sweep(database, bulk)

        await self._transaction(write, durable=not bulky)

    async def put_many(self, kind: str, records: Mapping[str, Any], ttl: float) -> None:
        def write(database: sqlite3.Connection) -> None:
            expires = time.time() + ttl
            encoded = {key: encode_json(value) for key, value in records.items()}
            rows = [(kind, key, expires, len(data), data) for key, data in encoded.items()]
            # One statement, since each must win the GIL back from any busy thread.
            statement = PUT + ", (?, ?, ?, ?, ?)" * (len(rows) - 1)
            database.execute(statement, [cell for row in rows for cell in row])
            self._sweep(database, sum(map(len, encoded.values())))

        if records:
            await self._transaction(write, durable=False)

    async def delete(self, kind: str, keys: Sequence[str]) -> None:
        rows = [(kind, key) for key in keys]
        await self._transaction(lambda database: database.executemany(_DELETE, rows))

    async def get(self, kind: str, key: str) -> Any:
        return await self._run(lambda database: _read(database, kind, key))

    async def take(self, kind: str, key: str) -> Any:
        def read_and_delete(database: sqlite3.Connection) -> Any:
            value = _read(database, kind, key)
            database.execute(_DELETE, (kind, key))
            return value

        return await self._transaction(read_and_delete)

    async def swap(self, kind: str, key: str, old: Any, new: Any, ttl: float) -> bool:
        def compare_and_set(database: sqlite3.Connection) -> bool:
            if _read(database, kind, key) != old:
                return False
            database.execute(PUT, (kind, key, time.time() + ttl, 0, encode_json(new)))
            return True

        return await self._transaction(compare_and_set)

    async def keys(self, kind: str) -> list[str]:
        if not self._file.is_open and not self._file.path.exists():
            return []
        query = "SELECT key FROM records WHERE kind = ? AND expires > ?"
        return await self._run(
            lambda database: [key for (key,) in database.execute(query, (kind, time.time()))]
        )

    async def secret(self) -> bytes:
        return self._secret or await self._transaction(self._settle_secret)

    async def spend(
        self, rates: Sequence[Rate], *, or_local: bool = False, margin: float = 0
    ) -> float:
        return self._rates.spend(rates, margin)

    async def withdraw(self, rates: Sequence[Rate], age: float) -> None:
        self._rates.withdraw(rates, age)

    def slots(self, key: str, size: int) -> None:
        return None

    async def presence(self) -> str:
        return ""

    async def is_alive(self, process: str) -> bool:
        return False

    async def look_for_loss(self) -> None:
        """Every use of the file does."""

    async def close(self) -> None:
        if self._looking:
            self._looking.cancel()
            await self._look()
            await asyncio.get_running_loop().run_in_executor(self._thread, self._file.close)
            self._looking = None
        self._thread.shutdown()

    async def _transaction(
        self, work: Callable[[sqlite3.Connection], T], *, durable: bool = True
    ) -> T:
        return await self._run(work, "FULL" if durable else "NORMAL")

    async def _run(
        self, work: Callable[[sqlite3.Connection], T], synchronous: str | None = None
    ) -> T:
        loop = asyncio.get_running_loop()
        if not self._looking:
            self._looking = loop.create_task(self._keep_looking(), context=contextvars.Context())
        try:
            return await loop.run_in_executor(self._thread, self._file.run, work, synchronous)
        except (OSError, sqlite3.Error) as error:
            message = f"The server cannot use its state file {self._file.path}: {error}."
            raise ToolError("unavailable", f"{message} Tell the user.") from error

    async def _keep_looking(self) -> None:
        """A deleted file can be restored only while this process lives."""
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self._look()
            if self._file.is_open and time.time() >= self._sweep_at:
                with contextlib.suppress(ToolError):
                    await self._transaction(lambda database: self._sweep(database, 0))

    async def _look(self) -> None:
        def is_key_changed(_: sqlite3.Connection) -> bool:
            return self._stored_secret() != self._secret

        with contextlib.suppress(ToolError):  # Whoever next needs the file is told.
            if self._file.is_open and await self._run(is_key_changed):
                await self._transaction(self._settle_secret)

    def _stored_secret(self) -> bytes:
        try:
            return self._key_path.read_bytes()
        except FileNotFoundError:
            return b""

    def _settle_secret(self, _: sqlite3.Connection) -> bytes:
        """Under the database's write lock, so that processes agree on one."""
        if not (secret := self._stored_secret()):
            secret = self._secret or secrets.token_hex(32).encode()
            self._key_path.touch(mode=0o600)
            with self._key_path.open("wb") as file:
                file.write(secret)
                file.flush()
                os.fsync(file.fileno())
            if self._secret:
                _log.warning("The key file %s was deleted, and is restored.", self._key_path)
        elif self._secret not in (b"", secret):
            lost = "Jobs and next pages that were sealed with the earlier key will fail."
            _log.error("The key file %s was replaced. %s", self._key_path, lost)
        self._secret = secret
        return secret

    def _sweep(self, database: sqlite3.Connection, added_bulk: int) -> None:
        self._bulk_since_sweep += added_bulk
        if time.time() >= self._sweep_at or self._bulk_since_sweep > MAX_BULKY_BYTES // 8:
            database.execute("DELETE FROM records WHERE expires <= ?", (time.time(),))
            database.execute(_EVICT, (MAX_BULKY_BYTES,))
            self._sweep_at, self._bulk_since_sweep = time.time() + _SWEEP_SECONDS, 0


def _read(database: sqlite3.Connection, kind: str, key: str) -> Any:
    query = "SELECT value FROM records WHERE kind = ? AND key = ? AND expires > ?"
    row = database.execute(query, (kind, key, time.time())).fetchone()
    return msgspec.json.decode(row[0]) if row else None
