"""The store that needs no set-up: records in a SQLite file, budgets in this process."""

import asyncio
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
from .local_rates import LocalRates
from .store import FORMAT, MAX_BULKY_BYTES, Rate

T = TypeVar("T")
_SWEEP_SECONDS = 60
_BUSY_SECONDS = 10
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS records (
        kind TEXT, key TEXT, expires REAL NOT NULL, bulk INTEGER NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (kind, key)
    );
    PRAGMA user_version = {FORMAT};
"""
_EVICT = """
    DELETE FROM records WHERE rowid IN (
        SELECT id FROM (
            SELECT rowid AS id, sum(bulk) OVER (ORDER BY expires DESC) AS newer
            FROM records WHERE bulk > 0
        ) WHERE newer > ?
    )
"""
_PUT = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)"
_DELETE = "DELETE FROM records WHERE kind = ? AND key = ?"


class EmbeddedStore:
    def __init__(self, folder: Path, server: str) -> None:
        self._path = folder / f"{server}.state.db"
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="state")
        self._connection: sqlite3.Connection | None = None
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
            database.execute(_PUT, (kind, key, time.time() + ttl, bulk, data))
            self._sweep(database, bulk)

        await self._transaction(write, durable=not bulky)

    async def put_many(self, kind: str, records: Mapping[str, Any], ttl: float) -> None:
        def write(database: sqlite3.Connection) -> None:
            expires = time.time() + ttl
            encoded = {key: encode_json(value) for key, value in records.items()}
            rows = [(kind, key, expires, len(data), data) for key, data in encoded.items()]
            # One statement, since each must win the GIL back from any busy thread.
            statement = _PUT + ", (?, ?, ?, ?, ?)" * (len(rows) - 1)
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
            database.execute(_PUT, (kind, key, time.time() + ttl, 0, encode_json(new)))
            return True

        return await self._transaction(compare_and_set)

    async def keys(self, kind: str) -> list[str]:
        if not self._path.exists():
            return []
        query = "SELECT key FROM records WHERE kind = ? AND expires > ?"
        return await self._run(
            lambda database: [key for (key,) in database.execute(query, (kind, time.time()))]
        )

    async def secret(self) -> bytes:
        # In a file of its own, so that a copy of the database alone gives nothing away.
        path = self._path.with_suffix(".key")

        def read_or_make(_: sqlite3.Connection) -> bytes:
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                with path.open("wb") as file:
                    file.write(secrets.token_hex(32).encode())
                    file.flush()
                    os.fsync(file.fileno())
            return path.read_bytes()

        self._secret = self._secret or await self._transaction(read_or_make)
        return self._secret

    async def spend(self, rates: Sequence[Rate], *, or_local: bool = False) -> float:
        return self._rates.spend(rates)

    def slots(self, key: str, size: int) -> None:
        return None

    async def close(self) -> None:
        if self._connection is not None:
            await self._run(sqlite3.Connection.close)
        self._thread.shutdown()

    async def _transaction(
        self, work: Callable[[sqlite3.Connection], T], *, durable: bool = True
    ) -> T:
        def locked(database: sqlite3.Connection) -> T:
            database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            database.execute("BEGIN IMMEDIATE")
            with database:
                return work(database)

        return await self._run(locked)

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._thread, lambda: work(self._connect()))
        except (OSError, sqlite3.Error) as error:
            message = f"The server cannot use its state file {self._path}: {error}."
            raise ToolError("unavailable", f"{message} Tell the user.") from error

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            database = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                database.close()
                raise sqlite3.DatabaseError(f"a later mcpgen wrote it, in format {found}")
            if found < FORMAT:
                _create(database)
            self._connection = database
        return self._connection

    def _sweep(self, database: sqlite3.Connection, added_bulk: int) -> None:
        self._bulk_since_sweep += added_bulk
        if time.time() >= self._sweep_at or self._bulk_since_sweep > MAX_BULKY_BYTES // 8:
            database.execute("DELETE FROM records WHERE expires <= ?", (time.time(),))
            database.execute(_EVICT, (MAX_BULKY_BYTES,))
            self._sweep_at, self._bulk_since_sweep = time.time() + _SWEEP_SECONDS, 0


def _create(database: sqlite3.Connection) -> None:
    # SQLite does not wait for a lock when two processes switch a new file to WAL at once.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            database.executescript(_SCHEMA)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def _read(database: sqlite3.Connection, kind: str, key: str) -> Any:
    query = "SELECT value FROM records WHERE kind = ? AND key = ? AND expires > ?"
    row = database.execute(query, (kind, key, time.time())).fetchone()
    return msgspec.json.decode(row[0]) if row else None
