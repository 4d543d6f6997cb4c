"""Runs plans on a pool of connections: transactions, stopping, and what a failure means."""

import contextlib
import math
import threading
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from ...common.errors import AnswerLost, CredentialsRejected, ToolError, UpstreamDown
from ...common.sql.address import Address
from ...model.backend import Call, Reply, Source
from .engines import Work, engine_for
from .plans import Plan
from .session import TOO_SLOW, Session

_MAX_MESSAGE = 500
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
            except self.engine.driver.Error as error:
                failure = self._failure(error, plan, session, call)
            except ToolError as error:
                failure = error
                # A procedure may have committed, and some tables ignore a rollback.
                if error.code == "timeout" and call.sent and not plan.read_only:
                    failure = AnswerLost("timeout", TOO_SLOW)
            except UnicodeDecodeError as error:
                session.reusable = False  # The driver stopped in the middle of a result.
                message = f"A value is not {error.encoding} text. Leave its column out."
                failure = ToolError("upstream_error", message)
            except (OverflowError, UnicodeError) as error:
                message = f"The database cannot take one of the values: {type(error).__name__}."
                failure = ToolError("invalid_arguments", message)
            raise self._after_undo(failure, plan, session, call)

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
        said = list(dict.fromkeys(map(self._tidied, session.warnings)))[:_MAX_WARNINGS]
        reply.warnings += tuple(f"The database warns: {text}." for text in said)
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
            raise self._unreachable(getattr(error, "orig", error)) from None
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

    def _after_undo(self, error: ToolError, plan: Plan, session: Session, call: Call) -> ToolError:
        """Adds what a failed write has left behind."""
        if plan.read_only or not call.sent or isinstance(error, AnswerLost):
            return error
        with contextlib.suppress(self.engine.driver.Error):
            if not self.engine.undo(session.connection):
                kept = "But the table cannot roll back, so the change, or a part of it, was made."
                return ToolError("outcome_unknown", f"{error.message} {kept} Check the rows.")
        left = "What the procedure had committed stays." if plan.procedure else "Nothing changed."
        return ToolError(error.code, f"{error.message} {left}")

    def _message(self, error: Exception) -> str:
        return self._tidied(self.engine.message(error))

    def _tidied(self, message: str) -> str:
        if self._address.password:
            message = message.replace(self._address.password, "***")
        return " ".join(message.split())[:_MAX_MESSAGE].rstrip(".")

    def _unreachable(self, error: Exception) -> ToolError:
        cause = f"Cannot connect to the database {self._source.name}: {self._message(error)}."
        if advice := self.engine.login_advice(error):
            # Not retried, since repeated failures lock an account.
            return CredentialsRejected("not_configured", f"{cause} {advice}")
        if self.engine.is_misconfigured(error):
            names = ", ".join(name for name, _ in self._address.options)
            part = f" and its options ({names})" if names else ""
            return ToolError("not_configured", f"{cause} Ask the user to check the URL{part}.")
        return UpstreamDown("unavailable", f"{cause} Try again later, or tell the user.")

    def _failure(self, error: Any, plan: Plan, session: Session, call: Call) -> ToolError:
        message = self._message(error)
        may_have_acted = call.sent and not plan.read_only
        if session.expired():
            session.reusable = False
            kind = AnswerLost if may_have_acted else ToolError
            return kind("timeout", TOO_SLOW)
        if session.dialect.is_disconnect(error, session.connection, None):
            session.reusable = False
            down = AnswerLost if may_have_acted else UpstreamDown
            return down("unavailable", f"The connection to the database was lost: {message}.")
        if advice := self.engine.setting_advice(error):
            text = f"The database refused: {message}. {advice}. Tell the user, or select less."
            return ToolError("not_configured", text)
        if plan.model_written or isinstance(error, self.engine.driver.DataError):
            advice = "Correct the arguments and try again."
            return ToolError("invalid_arguments", f"The database refused: {message}. {advice}")
        return ToolError("upstream_error", f"The database refused: {message}.")
