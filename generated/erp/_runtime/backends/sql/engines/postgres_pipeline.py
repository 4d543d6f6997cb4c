"""One SELECT with its whole transaction, sent at once in libpq's pipeline mode.

Nothing outlasts the transaction, and it ends before the one Sync. So a pooler such as PgBouncer
gives all of it to one session, and finds that session as it was.

psycopg's own `pipeline()` makes a cursor for each statement and cannot give rows one at a time.
"""

import asyncio
from collections import deque
from collections.abc import Generator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult
from psycopg.waiting import Wait

Waits = Generator[Wait, Any, None]
"""Yields whenever the socket must become ready."""
_WITH_ROWS = (ExecStatus.TUPLES_OK, ExecStatus.SINGLE_TUPLE)
_LONGEST_CACHED = 4096
# The event loop takes only an answer that is quick and small. A thread takes over any other.
_LOOP_SECONDS, _LOOP_READS, _LOOP_ROWS, _LOOP_VALUES, _LOOP_BYTES = 0.1, 8, 128, 2000, 2**17


class Pipeline:
    """A connection's own."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self.transformer = Transformer(connection)

    def select(
        self, before: list[bytes], sql: str, parameters: dict[str, Any], count: int | None
    ) -> "PipelinedCursor":
        """`before` begins the transaction. With a `count`, at most those rows come, one by one."""
        transformer, pgconn = self.transformer, self.connection.pgconn
        numbered = _numbered if len(sql) <= _LONGEST_CACHED else _numbered.__wrapped__
        query = numbered(sql, *parameters).encode(transformer.encoding)
        after = [b"ROLLBACK"]
        if count is not None:
            query = b"DECLARE mcpgen CURSOR FOR " + query
            after.insert(0, b"FETCH FORWARD %d FROM mcpgen" % count)
        values = transformer.dump_sequence(
            [*parameters.values()], [PyFormat.AUTO] * len(parameters)
        )
        cursor = PipelinedCursor(self, len(before) + len(after) - 1, count)
        pgconn.enter_pipeline_mode()
        try:
            for statement in before:
                pgconn.send_query_params(statement, None)
            pgconn.send_query_params(query, values, transformer.types, transformer.formats)
            for statement in after:
                pgconn.send_query_params(statement, None)
        except psycopg.OperationalError as error:  # Such as too many values.
            cursor.error = error  # What was queued must still be answered.
        pgconn.pipeline_sync()
        return cursor


class PipelinedCursor:
    """As much of a cursor as a session uses."""

    def __init__(self, pipeline: Pipeline, position: int, count: int | None) -> None:
        """`position` is that of the statement that gives the rows."""
        self._connection = pipeline.connection
        self._pgconn = pipeline.connection.pgconn
        self._transformer = pipeline.transformer
        self._position, self._count = position, count
        self._ended = 0
        """How many statements have."""
        self._results: deque[PGresult] = deque()
        self._received = 0
        self._rows: list[Any] = []
        self.error: psycopg.Error | None = None
        self._is_over = False

    @property
    def may_get_more_rows(self) -> bool:
        return not self._is_over and self._received != self._count

    @cached_property
    def description(self) -> list[tuple[str, int]]:
        """Waits for the first result."""
        self._receive(1)
        first, encoding = self._results[0], self._transformer.encoding
        self._transformer.set_pgresult(first)
        return [
            ((first.fname(index) or b"").decode(encoding), first.ftype(index))
            for index in range(first.nfields)
        ]

    async def arrives(self) -> bool:
        """Waits on the event loop. True if the rows are all here, and quick to decode."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _LOOP_SECONDS
        for wait in islice(self._receiving(_LOOP_ROWS), _LOOP_READS):
            if wait != Wait.R or loop.time() >= deadline:
                return False
            await _readable(self._pgconn.socket, deadline)
        return self._is_over and not self.error and self._is_small()

    def _is_small(self) -> bool:
        if self._received * self._results[0].nfields > _LOOP_VALUES:
            return False
        sizes = (
            len(result.get_value(row, column) or b"")
            for result in self._results
            for row in range(result.ntuples)
            for column in range(result.nfields)
        )
        return sum(sizes) <= _LOOP_BYTES

    def fetchmany(self, size: int) -> list[Any]:
        if not self._rows:
            self._receive(size)
            transformer, results = self._transformer, self._results
            while results:
                transformer.set_pgresult(result := results.popleft(), set_loaders=False)
                self._rows += transformer.load_rows(0, result.ntuples, tuple)
        batch, self._rows = self._rows[:size], self._rows[size:]
        return batch

    def close(self) -> None:
        self._transformer.set_pgresult(None, set_loaders=False)
        self._receive(None)

    def _receive(self, results: int | None) -> None:
        if not self._is_over:
            self._connection.wait(self._receiving(results))
        if error := self.error:
            self.error = None
            raise error

    def _receiving(self, results: int | None) -> Waits:
        """Until that many results wait to be fetched. After an error, it reads to the end."""
        pgconn = self._pgconn
        try:
            while pgconn.flush():
                yield Wait.RW
                pgconn.consume_input()
            while not self._is_over and (self.error or not self._holds(results)):
                while pgconn.is_busy():
                    yield Wait.R
                    pgconn.consume_input()
                self._take(pgconn.get_result())
        except psycopg.OperationalError as error:
            # A database that hangs up may first have said why.
            self.error, self._is_over = self.error or error, True

    def _holds(self, results: int | None) -> bool:
        return results is not None and len(self._results) >= results

    def _take(self, result: PGresult | None) -> None:
        if result is None:
            if self._pgconn.status == psycopg.pq.ConnStatus.BAD:
                raise psycopg.OperationalError("the connection is lost")
            self._ended += 1
            if self._ended == self._position and self._count and not self.error:
                self._pgconn.set_single_row_mode()
        elif (status := result.status) == ExecStatus.PIPELINE_SYNC:
            self._is_over = True
            self._pgconn.exit_pipeline_mode()
        elif status == ExecStatus.FATAL_ERROR:
            self.error = self.error or error_from_result(result, self._transformer.encoding)
        elif self._ended == self._position and status in _WITH_ROWS:
            self._results.append(result)
            self._received += result.ntuples


async def _readable(socket: int, deadline: float) -> None:
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    loop.add_reader(socket, ready.set)
    timer = loop.call_at(deadline, ready.set)
    try:
        await ready.wait()
    finally:
        timer.cancel()
        loop.remove_reader(socket)


@lru_cache(maxsize=512)
def _numbered(sql: str, *names: str) -> str:
    """With `$1` for the first name's `%(name)s`, and `%` for `%%`."""
    return sql % {name: f"${number}" for number, name in enumerate(names, 1)}
