"""The SQLite file of the embedded store: its layout, and opening it."""

import secrets
import sqlite3
import time
from pathlib import Path

from .store import FORMAT

PUT = "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?)"
_BUSY_SECONDS = 10
# Without a limit, the log stays as large as the largest result ever stored.
_MAX_IDLE_LOG_BYTES = 8 * 1024 * 1024
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS records (
        kind TEXT, key TEXT, expires REAL NOT NULL, bulk INTEGER NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (kind, key)
    );
    PRAGMA user_version = {FORMAT};
"""


def open_database(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        (found,) = database.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise sqlite3.DatabaseError(f"a later mcpgen wrote it, in format {found}")
        if found < FORMAT:
            _create(database)
        # A file that another tool copied may have lost the mode. The read then opens the log.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("SELECT 1 FROM sqlite_master").fetchall()
        database.execute(
            "PRAGMA temp_store = MEMORY"
        )  # There may be no folder for temporary files.
        database.execute(f"PRAGMA journal_size_limit = {_MAX_IDLE_LOG_BYTES}")
    except BaseException:
        database.close()
        raise
    return database


def lineage_of(database: sqlite3.Connection) -> int:
    """A random number that a file shares with its copies, or 0."""
    return int(database.execute("PRAGMA application_id").fetchone()[0])


def set_lineage(database: sqlite3.Connection, lineage: int | None = None) -> int:
    lineage = 1 + secrets.randbelow(2**31 - 1) if lineage is None else lineage
    database.execute(f"PRAGMA application_id = {lineage}")
    return lineage


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(
        ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_SHORT_READ")
    )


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
