"""Runs plans on a pool of connections: transactions, and stopping."""

import contextlib
import math
import threading
from collections.abc import Iterator
from typing import Any

from ...common.errors import AnswerLost, ToolError
from ...common.sql.address import Address
from ...model.backend import Call
from ...model.reply import Reply
from ...model.source import Source
from .engines import Work, engine_for
from .engines.pool import Pool, Pooled
from .failures import connection_failure, statement_failure, tidied
from .plans import OneSelect, Plan
from .session import Session

_MAX_WARNINGS = 5


class _ClosedWhileIdle(Exception):
    """The call can start again, since it has changed nothing."""


class Database:
    """Its methods block, so they run in threads, unless they say otherwise."""

    def __init__(self, address: Address, source: Source) -> None:
        self.engine = engine_for(address.dialect)
        self._address = address
        self._source = source
        self._pools: dict[bool, Pool] = {}
        self._lock = threading.Lock()

    def send_ahead(self, plan: Plan, session: Session, call: Call) -> Any:
        """Sends a plan's one SELECT and returns its cursor, if that needs no blocking.

        `run` or `give_up` must follow. `run` does not block either once the cursor `arrives`.
        """
        if not (self.engine.sends_ahead and isinstance(plan.run, OneSelect)):
            return None
        pool = self._pools.get(False)
        if not (self._goes_alone(plan) and pool and (pooled := pool.take_idle())):
            return None
        self._begin(plan, session, session.use(pooled))
        call.sent = True
        with contextlib.suppress(Exception):  # `run` meets it again, and deals with it.
            return session.send_ahead(plan.run.select)
        return None

    def give_up(self, session: Session, cursor: Any) -> None:
        """Stops what was sent ahead, and waits until the database has."""
        with self._connected(session, read_only=True, new=False), contextlib.suppress(Exception):
            self.stop(session)
            cursor.close()

    def run(self, plan: Plan, session: Session, call: Call) -> Reply:
        try:
            return self._attempt(plan, session, call, new_connection=False)
        except _ClosedWhileIdle:
            self._pool(plan.read_only).clear()  # The others have most likely gone too.
        return self._attempt(plan, session, call, new_connection=True)

    def _attempt(self, plan: Plan, session: Session, call: Call, new_connection: bool) -> Reply:
        with self._connected(session, plan.read_only, new_connection) as pooled:
            is_repeatable = True
            try:
                self._begin(plan, session, pooled)
                is_repeatable = session.alone is not None
                return self._transaction(plan, session, call)
            except (ToolError, OverflowError, UnicodeError, self.engine.driver.Error) as error:
                session.needs_rollback |= not isinstance(error, ToolError)
                may_have_acted = call.sent and not plan.read_only
                failure = statement_failure(error, self._address, plan, session, may_have_acted)
            if is_repeatable and pooled.has_waited and failure.code == "unavailable":
                raise _ClosedWhileIdle
            if may_have_acted and not isinstance(failure, AnswerLost):
                failure = self._after_undo(failure, plan, session)
            raise failure

    def _begin(self, plan: Plan, session: Session, pooled: Pooled) -> None:
        engine = self.engine
        work = Work(
            read_only=plan.read_only,
            procedure=plan.procedure,
            milliseconds=max(math.ceil(session.seconds_left * 1000), 1),
            expired=session.expired,
            runs_no_routine=plan.runs_no_routine,
        )
        session.may_keep_locks = plan.may_keep_locks
        if self._goes_alone(plan):
            session.alone, session.needs_rollback = work, False
        else:
            if pooled.has_waited and engine.needs_ping:
                session.dialect.do_ping(pooled.connection)
            engine.begin(pooled.connection, work)

    def _goes_alone(self, plan: Plan) -> bool:
        return plan.only_selects and plan.read_only and self.engine.selects_alone

    def _transaction(self, plan: Plan, session: Session, call: Call) -> Reply:
        try:
            session.check_time()
            call.sent = True
            reply = plan.run(session)
            session.finish_statement()
        finally:
            session.close_cursors()
        if not plan.read_only:
            if not plan.procedure:
                session.check_time()
            session.connection.commit()
        if session.warnings:
            said = list(dict.fromkeys(tidied(text, self._address) for text in session.warnings))
            reply.warnings += tuple(f"The database warns: {t}." for t in said[:_MAX_WARNINGS])
        if session.log:
            session.log.reply(reply)
        return reply

    def check(self, session: Session) -> str:
        with self._connected(session, read_only=True, new=True):
            version = ".".join(map(str, session.dialect.server_version_info or ()))
            return f"connected to {session.dialect.name} {version}".strip()

    def stop(self, session: Session) -> None:
        with session.lock:
            session.stopped = True
            if session.connection is not None:
                self.engine.interrupt(session.connection)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    @contextlib.contextmanager
    def _connected(self, session: Session, read_only: bool, new: bool) -> Iterator[Pooled]:
        try:
            pool = self._pool(read_only)
            pooled = session.pooled or session.use(pool.take(new))
        except ToolError:
            raise
        except Exception as error:
            cause = getattr(error, "orig", error)
            raise connection_failure(cause, self._address, self._source.name) from None
        try:
            yield pooled
        finally:
            with session.lock:
                session.pooled = session.connection = None
            if session.reusable and not session.stopped and self._reset(pooled, session):
                pool.give_back(pooled)
            else:
                pooled.close()

    def _reset(self, pooled: Pooled, session: Session) -> bool:
        """Rolls back what was not committed. Returns whether the connection is still usable."""
        try:
            if session.may_keep_locks:
                self.engine.release(pooled.connection)
            elif session.needs_rollback:
                pooled.connection.rollback()
        except self.engine.driver.Error:
            return False
        return True

    def _pool(self, read_only: bool) -> Pool:
        read_only = read_only and self.engine.opens_read_only
        with self._lock:
            if read_only not in self._pools:
                opener = self.engine.opener(self._address, self._source, read_only)
                self._pools[read_only] = Pool(opener, self._source.concurrency)
            return self._pools[read_only]

    def _after_undo(self, error: ToolError, plan: Plan, session: Session) -> ToolError:
        """Adds what a failed write has left behind."""
        with contextlib.suppress(self.engine.driver.Error):
            if not self.engine.undo(session.connection):
                kept = "But the table cannot roll back, so the change, or a part of it, was made."
                return ToolError("outcome_unknown", f"{error.message} {kept} Check the rows.")
        left = "What the procedure had committed stays." if plan.procedure else "Nothing changed."
        return ToolError(error.code, f"{error.message} {left}")
