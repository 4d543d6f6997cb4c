"""Keeps the state file at its path, whatever is done to it while a server runs.

A deleted file lives on for the processes that have it open. The first of them to notice copies its
records back, and the others follow. Windows lets nobody delete or replace an open file.
"""

import contextlib
import logging
import math
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from ..common.values import encode_json
from . import losses
from .database import PUT, is_damage, lineage_of, open_database, set_lineage

if sys.platform != "win32":
    import fcntl

T = TypeVar("T")
_RESTORED = "restored"
_log = logging.getLogger("mcpgen")


class StateFile:
    """For one thread. Its methods block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files = _with_companions(path)
        self._database: sqlite3.Connection | None = None
        self._inodes: list[int | None] = []
        self._lineage = 0
        self._restored = 0
        self._must_copy = False
        self._is_damaged = False

    @property
    def is_open(self) -> bool:
        return self._database is not None

    def run(self, work: Callable[[sqlite3.Connection], T], synchronous: str | None = None) -> T:
        """With `synchronous`, in a transaction that commits with that setting."""
        while True:
            database = self._database or self._open()
            if self._must_copy:
                self._replace(database)
                continue
            try:
                if synchronous:
                    database.execute(f"PRAGMA synchronous = {synchronous}")
                    database.execute("BEGIN IMMEDIATE")
                with database:
                    # Under the write lock, so that nothing is added to a file once it is copied.
                    if self._present_inodes() == self._inodes:
                        return work(database)
            except sqlite3.Error as error:
                if is_damage(error):
                    self._is_damaged = self._must_copy = True
                    self._replace(database)
                raise
            self._replace(database)

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _open(self) -> sqlite3.Connection:
        with _alone_in(self.path.parent):
            return self._use(self._open_present())

    def _open_present(self) -> sqlite3.Connection:
        if sys.platform != "win32" and not self.path.exists():
            # They belong to a deleted file, and a process that has it open may still use them.
            for file in self._files[1:]:
                file.unlink(missing_ok=True)
        return open_database(self.path)

    def _use(self, database: sqlite3.Connection) -> sqlite3.Connection:
        self._lineage = lineage_of(database) or set_lineage(database)
        self._restored = _restoration_of(database)
        self._database, self._inodes = database, self._present_inodes()
        self._must_copy = self._is_damaged = False
        return database

    def _present_inodes(self) -> list[int | None]:
        return [] if sys.platform == "win32" else [_inode_of(file) for file in self._files]

    def _replace(self, old: sqlite3.Connection) -> None:
        """After a failure, such as a full disk, the next use tries again."""
        with _alone_in(self.path.parent):
            if sys.platform == "win32":  # It cannot rename an open file.
                self.close()
            with self._noting_damage():
                # Of the processes that share the old file, only the first may copy it.
                self._must_copy = self._must_copy or _retire(old)
            new = self._present_successor() or self._fresh_successor()
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(new.close)
                if self._must_copy and not self._is_restored(new):
                    self._restore(old, new)
                elif not lineage_of(new):
                    self._note_loss(new, "deleted")
                self._use(new)
                on_failure.pop_all()
            old.close()

    def _present_successor(self) -> sqlite3.Connection | None:
        """A file that another process has restored, or has made since the deletion."""
        if self._present_inodes()[:1] == self._inodes[:1] or not self.path.exists():
            return None
        for file, own in zip(self._files[1:], self._inodes[1:], strict=True):
            if _inode_of(file) == own:
                file.unlink(missing_ok=True)
        with contextlib.ExitStack() as unless_taken:
            try:
                found = unless_taken.enter_context(contextlib.closing(open_database(self.path)))
                is_older_copy = lineage_of(found) in (0, self._lineage)
                if not is_older_copy or self._is_restored(found):
                    unless_taken.pop_all()
                    return found
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
        return None

    def _fresh_successor(self) -> sqlite3.Connection:
        """An older copy would bring back used confirmations, and jobs that have been sent."""
        if self.path.exists():
            aside = Path(f"{self.path}.aside")
            for file, target in zip(self._files, _with_companions(aside), strict=True):
                target.unlink(missing_ok=True)
                with contextlib.suppress(FileNotFoundError):
                    file.rename(target)
            _log.warning("What was found at %s is now %s.", self.path, aside.name)
        return self._open_present()

    def _is_restored(self, database: sqlite3.Connection) -> bool:
        return lineage_of(database) == self._lineage and _restoration_of(database) > self._restored

    def _restore(self, old: sqlite3.Connection, new: sqlite3.Connection) -> None:
        new.execute("PRAGMA synchronous = FULL")
        new.execute("BEGIN IMMEDIATE")
        with new:
            if not lineage_of(new):
                set_lineage(new, self._lineage)
            # What can still be read of a damaged file may be out of date.
            if not self._is_damaged:
                with self._noting_damage():
                    rows = old.execute("SELECT * FROM records WHERE expires > ?", (time.time(),))
                    new.executemany(PUT, rows)
            if self._is_damaged:
                self._note_loss(new, "damaged")
            new.execute(PUT, (losses.KIND, _RESTORED, math.inf, 0, b"%d" % time.time_ns()))
        if not self._is_damaged:
            _log.warning(
                "The state file %s was deleted or replaced while in use, and is restored. To be "
                "rid of it, first stop every server that uses it.",
                self.path,
            )

    def _note_loss(self, new: sqlite3.Connection, cause: str) -> None:
        record = encode_json(losses.loss_record(f"its state file was {cause}"))
        new.execute(PUT, (losses.KIND, losses.KEY, time.time() + losses.KEPT_SECONDS, 0, record))
        lost = "Its jobs, approvals and stored results are lost"
        _log.error("The state file %s was %s, and is made anew. %s.", self.path, cause, lost)

    @contextlib.contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if not is_damage(error):
                raise
            self._is_damaged = self._must_copy = True


def _retire(database: sqlite3.Connection) -> bool:
    """False if another process has done so."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        is_first = bool(lineage_of(database))
        set_lineage(database, 0)
    return is_first


def _restoration_of(database: sqlite3.Connection) -> int:
    """When its records were last copied to a new file, or 0."""
    query = "SELECT value FROM records WHERE kind = ? AND key = ?"
    row = database.execute(query, (losses.KIND, _RESTORED)).fetchone()
    return int(row[0]) if row else 0


def _with_companions(path: Path) -> list[Path]:
    return [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm")]


def _inode_of(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
