"""Runs plans on a pool of connections: transactions, and stopping."""

import contextlib
import math
import threading
from collections.abc import Iterator

import sqlalchemy as sa

from ...common.errors import AnswerLost, ToolError
from ...common.sql.address import Address
from ...model.backend import Call
from ...model.reply import Reply
from ...model.source import Source
from .engines import Work, engine_for
from .failures import connection_failure, statement_failure, tidied
from .plans import Plan
from .session import Session

_MAX_WARNINGS = 5


class Database:
    """Its methods block, so they run in threads."""

    def __init__(self, address: Address, source: Source) -> None:
        self.engine = engine_for(address.dialect)
        self._address = address
        self._source = source
        self._pools: dict[bool, sa.Engine] = {}
        self._lock = threading.Lock()

    def run(self, plan: Plan, session: Session, call: Call) -> Reply:
        with self._connected(session, plan.read_only, plan.may_keep_locks):
            try:
                return self._transaction(plan, session, call)
            except (ToolError, OverflowError, UnicodeError, self.engine.driver.Error) as error:
                may_have_acted = call.sent and not plan.read_only
                failure = statement_failure(error, self._address, plan, session, may_have_acted)
            if may_have_acted and not isinstance(failure, AnswerLost):
                failure = self._after_undo(failure, plan, session)
            raise failure

    def _transaction(self, plan: Plan, session: Session, call: Call) -> Reply:
        work = Work(
            read_only=plan.read_only,
            procedure=plan.procedure,
            milliseconds=max(math.ceil(session.seconds_left * 1000), 1),
            expired=session.expired,
        )
        self.engine.begin(session.connection, work)
        session.check_time()
        call.sent = True
        try:
            reply = plan.run(session)
            session.finish_statement()
        finally:
            session.close_cursors()
        if not plan.read_only:
            if not plan.procedure:
                session.check_time()
            session.connection.commit()
        said = list(dict.fromkeys(tidied(text, self._address) for text in session.warnings))
        reply.warnings += tuple(f"The database warns: {text}." for text in said[:_MAX_WARNINGS])
        if session.log:
            session.log.reply(reply)
        return reply

    def check(self, session: Session) -> str:
        with self._connected(session, read_only=True):
            version = ".".join(map(str, session.dialect.server_version_info or ()))
            return f"connected to {session.dialect.name} {version}".strip()

    def stop(self, session: Session) -> None:
        with session.lock:
            session.stopped = True
            if session.connection is not None:
                self.engine.interrupt(session.connection)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.dispose()

    @contextlib.contextmanager
    def _connected(
        self, session: Session, read_only: bool, release: bool = False
    ) -> Iterator[None]:
        try:
            pool = self._pool(read_only and self.engine.opens_read_only)
            pooled = pool.raw_connection()
        except ToolError:
            raise
        except Exception as error:
            cause = getattr(error, "orig", error)
            raise connection_failure(cause, self._address, self._source.name) from None
        session.connection, session.dialect = pooled.dbapi_connection, pool.dialect
        try:
            yield
        finally:
            with session.lock:
                session.connection = None
            if release and session.reusable and not session.stopped:
                try:
                    self.engine.release(pooled.dbapi_connection)
                except self.engine.driver.Error:
                    session.reusable = False
            if session.stopped or not session.reusable:
                pooled.invalidate()
            pooled.close()  # The pool rolls back what was not committed.

    def _pool(self, read_only: bool) -> sa.Engine:
        with self._lock:
            if read_only not in self._pools:
                self._pools[read_only] = self.engine.pool(self._address, self._source, read_only)
            return self._pools[read_only]

    def _after_undo(self, error: ToolError, plan: Plan, session: Session) -> ToolError:
        """Adds what a failed write has left behind."""
        with contextlib.suppress(self.engine.driver.Error):
            if not self.engine.undo(session.connection):
                kept = "But the table cannot roll back, so the change, or a part of it, was made."
                return ToolError("outcome_unknown", f"{error.message} {kept} Check the rows.")
        left = "What the procedure had committed stays." if plan.procedure else "Nothing changed."
        return ToolError(error.code, f"{error.message} {left}")
