"""The three files of a SQLite database, any of which may be deleted while it is open.

Processes agree only while they have the same three open. Windows lets nobody delete an open file,
so it needs none of these checks.
"""

import contextlib
import os
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .database import open_database

if sys.platform != "win32":
    import fcntl

Inodes = list[int | None]


class Unsettled(sqlite3.OperationalError):
    """Another try may succeed."""

    def __init__(
        self, cause: str = "it was deleted, and the process that has it open has not restored it"
    ) -> None:
        super().__init__(cause)


class Opened(NamedTuple):
    database: sqlite3.Connection
    inodes: Inodes


class DatabaseFiles:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))  # SQLite puts the log beside a link's target.
        self._files = _with_companions(self.path)

    def inodes(self) -> Inodes:
        return [] if sys.platform == "win32" else [_inode_of(file) for file in self._files]

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Every method below needs this."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            try:
                if sys.platform != "win32":
                    folder = os.open(self.path.parent, os.O_RDONLY)
                    stack.callback(os.close, folder)
                    try:
                        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        raise Unsettled("another process keeps its folder locked") from None
                    except OSError:  # Some network file systems have no locks.
                        pass
                    if os.fstat(folder).st_ino != _inode_of(self.path.parent):
                        raise Unsettled
                yield
            except FileNotFoundError as error:  # The deletion is still going on.
                raise Unsettled from error

    def open(self) -> Opened:
        """Never gives files other than those that another process is using."""
        if not self.path.exists():
            self.remove_companions(self.inodes())
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        before = self.inodes()
        if None in before and self._is_in_use():
            raise Unsettled
        database = open_database(self.path)
        after = self.inodes()
        made = [new if old != new else None for old, new in zip(before, after, strict=True)]
        if None in after or any(old not in (None, *after) for old in before):
            self.remove_companions(made)
            database.close()
            raise Unsettled
        return Opened(database, after)

    def remove_companions(self, inodes: Inodes) -> None:
        """Those of a database that is gone, which SQLite would take for a new one's."""
        for file, inode in zip(self._files[1:], inodes[1:], strict=False):
            if inode and _inode_of(file) == inode:
                file.unlink(missing_ok=True)

    def set_aside(self) -> Path:
        aside = Path(f"{self.path}.aside")
        for file, target in zip(self._files, _with_companions(aside), strict=True):
            target.unlink(missing_ok=True)
            with contextlib.suppress(FileNotFoundError):
                file.rename(target)
        return aside

    def _is_in_use(self) -> bool:
        """SQLite holds a shared lock for as long as it has a database with a log open."""
        if sys.platform != "win32":
            with self.path.open("r+b") as file:
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except (BlockingIOError, PermissionError):
                    return True
        return False


def _with_companions(path: Path) -> list[Path]:
    return [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm")]


def _inode_of(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None
