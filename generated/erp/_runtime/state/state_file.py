"""Keeps the state file at its path, whatever is done to it while a server runs.

A deleted file lives on for the processes that have it open. The first of them to notice copies its
records back, and the others follow.
"""

import contextlib
import logging
import math
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from ..common.values import encode_json
from . import losses
from .database import PUT, is_damage, lineage_of, set_lineage
from .database_files import DatabaseFiles, Opened, Unsettled

T = TypeVar("T")
_RESTORED = "restored"
# The records that may exist in two files, since none of them lets a write be sent.
_HARMLESS = "(bulk > 0 OR kind = 'user_credentials')"
# For another process to notice a deletion and restore the file.
_PATIENCE_SECONDS = 5
_log = logging.getLogger("mcpgen")


class StateFile:
    """For one thread. Its methods block."""

    def __init__(self, path: Path) -> None:
        self._files = DatabaseFiles(path)
        self.path = self._files.path
        self._opened: Opened | None = None
        self._lineage = 0
        self._restored = 0
        self._must_copy = False
        self._is_damaged = False

    @property
    def is_open(self) -> bool:
        return self._opened is not None

    def run(self, work: Callable[[sqlite3.Connection], T], synchronous: str | None = None) -> T:
        """With `synchronous`, in a transaction that commits with that setting."""
        while True:
            if self._opened and not self._must_copy:
                database, inodes = self._opened
                with self._noting_damage():
                    if synchronous:
                        database.execute(f"PRAGMA synchronous = {synchronous}")
                        database.execute("BEGIN IMMEDIATE")
                    with database:
                        # Under the write lock, so that a file gets no more once it is copied.
                        if self._files.inodes() == inodes:
                            result = work(database)
                            # A read has no lock, so the file may have been retired meanwhile.
                            if synchronous or self._files.inodes() == inodes:
                                return result
            if self._settle():
                raise sqlite3.DatabaseError("it was damaged, and is now empty")

    def close(self) -> None:
        if self._opened:
            self._opened.database.close()
            self._opened = None

    def _settle(self) -> bool:
        """Opens the file that belongs at the path, and says whether the last one was damaged."""
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while True:
            may_wait = time.monotonic() < give_up_at
            try:
                with self._files.locked():
                    old = self._opened
                    new = self._successor_of(old, may_wait) if old else self._files.open()
                    was_damaged = self._is_damaged
                    self._go_on_with(new)
                    return was_damaged
            except Unsettled:
                if not may_wait:
                    raise
            time.sleep(0.02)

    def _successor_of(self, old: Opened, may_wait: bool) -> Opened:
        if sys.platform == "win32":  # It cannot rename an open file.
            self.close()
        with self._noting_damage():
            # Of the processes that share the old file, only the first may copy it.
            self._must_copy = self._must_copy or _retire(old.database)
        if self._files.inodes()[:1] != old.inodes[:1] and self.path.exists():
            self._files.remove_companions(old.inodes)
            if found := self._usable_file():
                return found
        if may_wait and not self._must_copy:
            raise Unsettled
        if self.path.exists():
            aside = self._files.set_aside()
            _log.warning("What was found at %s is now %s.", self.path, aside.name)
        return self._files.open()

    def _usable_file(self) -> Opened | None:
        """One that another process has restored, or has made since the deletion."""
        with contextlib.ExitStack() as unless_taken:
            try:
                found = self._files.open()
                unless_taken.callback(found.database.close)
                # It would bring back used confirmations, and jobs that have been sent.
                is_older_copy = lineage_of(found.database) in (0, self._lineage)
                if not is_older_copy or self._is_restored(found.database):
                    unless_taken.pop_all()
                    return found
            except sqlite3.Error as error:
                if not is_damage(error):
                    raise
        return None

    def _go_on_with(self, new: Opened) -> None:
        database = new.database
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(database.close)
            if self._must_copy and not self._is_restored(database):
                self._restore(database)
            elif self._opened and not lineage_of(database):
                self._note_loss(database, "deleted")
            self._lineage = lineage_of(database) or set_lineage(database)
            self._restored = _restoration_of(database)
            on_failure.pop_all()
        self.close()
        self._opened, self._must_copy, self._is_damaged = new, False, False

    def _is_restored(self, database: sqlite3.Connection) -> bool:
        return lineage_of(database) == self._lineage and _restoration_of(database) > self._restored

    def _restore(self, new: sqlite3.Connection) -> None:
        new.execute("PRAGMA synchronous = FULL")
        new.execute("BEGIN IMMEDIATE")
        with new:
            if not lineage_of(new):
                set_lineage(new, self._lineage)
            # What can still be read of a damaged file may be out of date.
            if self._opened and not self._is_damaged:
                with self._noting_damage():
                    query = (
                        f"SELECT * FROM leaving UNION ALL SELECT * FROM records WHERE {_HARMLESS}"
                    )
                    new.executemany(PUT, self._opened.database.execute(query))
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
        _store_loss(new, cause)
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
    """Moves what can be used only once to the table `leaving`. False if another process has.

    The file may still be used: by an earlier version that has it open, or where it was moved to.
    """
    database.execute("BEGIN IMMEDIATE")
    with database:
        if not lineage_of(database):
            return False
        set_lineage(database, 0)
        database.execute(
            f"CREATE TEMP TABLE leaving AS SELECT * FROM records WHERE NOT {_HARMLESS}"
        )
        database.execute(f"DELETE FROM records WHERE NOT {_HARMLESS}")
        _store_loss(database, "moved away from a running server, which kept its jobs and approvals")
    return True


def _store_loss(database: sqlite3.Connection, cause: str) -> None:
    record = encode_json(losses.loss_record(f"its state file was {cause}"))
    database.execute(PUT, (losses.KIND, losses.KEY, time.time() + losses.KEPT_SECONDS, 0, record))


def _restoration_of(database: sqlite3.Connection) -> int:
    """When its records were last copied to a new file, or 0."""
    query = "SELECT value FROM records WHERE kind = ? AND key = ?"
    row = database.execute(query, (losses.KIND, _RESTORED)).fetchone()
    return int(row[0]) if row else 0
