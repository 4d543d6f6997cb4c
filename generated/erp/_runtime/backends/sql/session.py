"""One call's use of one connection."""

import threading
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from ...common.errors import ToolError
from ...common.values import MAX_REPLY_BYTES
from .debug_log import StatementLog
from .engines import Engine, Work
from .engines.pool import Pooled
from .statements import render

TOO_SLOW = "The query took too long and was stopped. Narrow the request."
_FIRST_BATCH = 4
_GROWTH = 4
_BATCH = 100
_BYTES_PER_VALUE = 16


class RowTooLarge(ToolError):
    pass


class Select(NamedTuple):
    """The arguments of `Session.select`."""

    statement: sa.ClauseElement
    limit: int
    stream: bool = False
    most_bytes: int = MAX_REPLY_BYTES


@dataclass
class Rows:
    names: list[str]
    textual: list[bool]
    values: list[Any]
    cut: bool
    cursor_columns: list[int]
    size: int = 0
    """Roughly the bytes of the values."""
    next_row: Any = None
    """The first that was left out, if they are cut."""


class Session:
    def __init__(self, engine: Engine, seconds: float, conceals: bool = True) -> None:
        self.engine = engine
        self.deadline = time.monotonic() + seconds
        self.pooled: Pooled | None = None
        self.connection: Any = None
        self.dialect = engine.preview_dialect
        self.alone: Work | None = None
        """Set if each SELECT goes with its own limits, and no transaction is open between them."""
        self.stopped = False
        self.reusable = True
        self.needs_rollback = True
        self.may_keep_locks = False
        self.lock = threading.Lock()
        """Held to stop a query, so that a stop never reaches the connection's next user."""
        self.warnings: list[str] = []
        self.conceals = conceals
        """Whether the overlay keeps any column or row from the caller."""
        self.log: StatementLog | None = None
        self._sent_ahead: Any = None
        self._cursors: list[Any] = []
        self._has_unread_rows = False

    def use(self, pooled: Pooled) -> Pooled:
        """Starts afresh, since an earlier connection may have turned out to be closed."""
        self.pooled, self.connection, self.dialect = pooled, pooled.connection, pooled.dialect
        self.reusable = True
        self.warnings.clear()
        return pooled

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def expired(self) -> bool:
        return self.stopped or self.seconds_left <= 0

    def check_time(self) -> None:
        if self.expired():
            raise ToolError("timeout", TOO_SLOW)

    def execute(self, statement: sa.ClauseElement, stream: bool = False, suffix: str = "") -> Any:
        """Returns the driver's cursor, which is open until the next statement.

        `stream` leaves a SELECT's rows in the database.
        """
        sql, parameters = self._next(statement, suffix)
        cursor = self.engine.cursor(self.connection, stream)
        self._cursors.append(cursor)
        self.engine.execute(cursor, sql, parameters)
        self._has_unread_rows = stream
        return cursor

    def select(
        self,
        statement: sa.ClauseElement,
        limit: int,
        stream: bool = False,
        most_bytes: int = MAX_REPLY_BYTES,
    ) -> Rows:
        if self.alone:
            cursor, self._sent_ahead = self._sent_ahead, None
            cursor = cursor or self._select_alone(self.alone, statement, limit, stream)
        else:
            if stream:
                self.finish_statement()
                self.engine.limit_rows(self.connection, limit + 1)
            cursor = self.execute(statement, stream)
        rows = self.fetch(cursor, limit, most_bytes)
        self._has_unread_rows = stream and rows.cut and self.engine.has_unread_rows(cursor)
        return rows

    def send_ahead(self, select: Select) -> Any:
        """Returns the cursor from which `select` will then read."""
        assert self.alone
        self._sent_ahead = self._select_alone(self.alone, *select[:3])
        return self._sent_ahead

    def _select_alone(
        self, work: Work, statement: sa.ClauseElement, limit: int, stream: bool
    ) -> Any:
        sql, parameters = self._next(statement)
        count = limit + 1 if stream else None
        cursor = self.engine.select_alone(self.connection, work, sql, parameters, count)
        self._cursors.append(cursor)
        self._has_unread_rows = stream
        return cursor

    def _next(self, statement: sa.ClauseElement, suffix: str = "") -> tuple[str, dict[str, Any]]:
        self.finish_statement()
        self.check_time()
        sql, parameters = render(statement, self.dialect)
        if self.log:
            self.log.statement(sql + suffix, parameters)
        return sql + suffix, parameters

    def finish_statement(self) -> None:
        """Takes the last statement's warnings, which the next would clear."""
        if self._cursors and not self._has_unread_rows:
            self.warnings += self.engine.warnings(self.connection, self._cursors[0], self.conceals)
        self.close_cursors()

    def close_cursors(self) -> None:
        """An open cursor can keep its locks through a rollback."""
        while self._cursors:
            cursor = self._cursors.pop()
            try:
                if self._has_unread_rows:
                    self.reusable &= self.engine.abandon(self.connection, cursor)
                else:
                    cursor.close()
            except Exception:  # It must not hide why the call ended.
                self.reusable = False
        self._has_unread_rows = False

    def fetch(self, cursor: Any, limit: int, most_bytes: int = MAX_REPLY_BYTES) -> Rows:
        """At most `limit` rows, and beyond the first no more than `most_bytes`."""
        if cursor not in self._cursors:  # One that a procedure returned.
            self._cursors.append(cursor)
        described = cursor.description
        names = [self.engine.result_name(item[0]) for item in described]
        textual = [self.engine.is_text(item[1]) for item in described]
        rows = Rows(names, textual, [], False, self.engine.cursor_columns(cursor))
        size, count = 0, _FIRST_BATCH
        while batch := cursor.fetchmany(min(count, limit + 1 - len(rows.values))):
            self.check_time()
            for row in batch:
                size += sum(map(_size, row))
                if size > MAX_REPLY_BYTES and not rows.values:
                    raise RowTooLarge("upstream_error", "One row exceeds 32 MB. Select less of it.")
                if (size > most_bytes and rows.values) or len(rows.values) == limit:
                    rows.cut, rows.next_row = True, row
                    return rows
                rows.values.append(row)
                rows.size = size
            # The wider the rows, the fewer are asked for at once.
            count = min(_BATCH, count * _GROWTH, most_bytes * len(rows.values) // (size + 1) + 1)
        return rows


def _size(value: Any) -> int:
    if isinstance(value, (dict, list)):
        return len(str(value))
    return len(value) if isinstance(value, (str, bytes)) else _BYTES_PER_VALUE
