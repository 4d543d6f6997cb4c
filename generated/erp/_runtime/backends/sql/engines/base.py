"""What an engine provides, with the behaviour that most share."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.address import DRIVERS, Address
from ....contract.sql import Column, Kind
from ....model.backend import Source
from ..statements import Expression
from .syntax import Syntax

CONNECT_SECONDS = 10
# Firewalls drop idle connections without a word, and a ping on such a one hangs for minutes.
_RENEW_SECONDS = 240
WITHHELD = "its text is withheld, since it may quote a hidden value"
BAD_LOGIN = "Ask the user to check the user name and password in its URL."
Execute = Callable[..., Any]
"""`Session.execute`."""
Returned = Sequence[tuple[Expression, Column]]


@dataclass
class Out:
    """Stands for an OUT parameter until there is a cursor to make its variable."""

    kind: Kind
    variable: Any = None

    def __str__(self) -> str:
        return "OUT"


@dataclass(frozen=True, kw_only=True)
class Work:
    """What a transaction is for, and how long it may take."""

    read_only: bool
    procedure: bool
    milliseconds: int
    expired: Callable[[], bool]


class Engine(Syntax, ABC):
    module: str
    opens_read_only = False
    """Whether reads take connections of their own."""
    decodes_json = False
    routes_inserts = False
    """Whether a row that a trigger stores in a child table is counted as none."""

    @cached_property
    def driver(self) -> Any:
        try:
            return import_module(self.module)
        except ImportError:
            command = f'"{sys.executable}" -m pip install "{DRIVERS[self.name]}"'
            message = (
                f"The database driver {self.module} is missing. Ask the user to run: {command}"
            )
            raise ToolError("not_configured", message) from None

    def pool(self, address: Address, source: Source, read_only: bool) -> sa.Engine:
        url, options = self.connection_settings(address)
        pool = sa.create_engine(
            url,
            pool_size=source.concurrency,
            max_overflow=-1,
            pool_pre_ping=True,
            pool_recycle=_RENEW_SECONDS,
            **options,
        )
        sa.event.listen(pool, "connect", lambda connection, _: self.set_up(connection, pool))
        return pool

    def connection_settings(self, address: Address) -> tuple[sa.URL, dict[str, Any]]:
        parts = (address.user, address.password, address.host, address.port, address.database)
        return sa.URL.create(self.scheme, *parts, dict(address.options)), {}

    def set_up(self, connection: Any, pool: sa.Engine) -> None:
        """Prepares a new connection."""

    @abstractmethod
    def begin(self, connection: Any, work: Work) -> None:
        """Starts a transaction under the database's own time limit."""

    @abstractmethod
    def interrupt(self, connection: Any) -> None:
        """Stops the running statement, from another thread."""

    def cursor(self, connection: Any, stream: bool) -> Any:
        return connection.cursor()

    def execute(self, cursor: Any, sql: str, parameters: dict[str, Any]) -> None:
        cursor.execute(sql, parameters)

    def abandon(self, connection: Any, cursor: Any) -> bool:
        """Gives up a cursor's unread rows. Returns whether the connection is still usable."""
        cursor.close()
        return True

    def limit_rows(self, connection: Any, count: int) -> None:
        """Tells the database how many rows of the next streamed SELECT will be read."""

    def has_unread_rows(self, cursor: Any) -> bool:
        """After that many rows were read."""
        return True

    def warnings(self, connection: Any, cursor: Any, conceals: bool) -> list[str]:
        """What the database said beside the result. A routine's own words may quote any row."""
        return []

    def changed_rows(self, connection: Any, cursor: Any) -> int | None:
        """For a statement that changes rows, but for which the cursor has no count."""
        return None

    def total_changes(self, connection: Any) -> int:
        """A running count of changed rows that includes those of triggers, if there is one."""
        return 0

    def release(self, connection: Any) -> None:
        """Rolls back, and frees the locks and cursors that would outlast the transaction."""

    def undo(self, connection: Any) -> bool:
        """After a failed write: whether a rollback leaves nothing of it. The pool makes one."""
        return True

    def result_sets(self, cursor: Any) -> Iterator[Any]:
        while True:
            if cursor.description:
                yield cursor
            if not cursor.nextset():
                return

    def cursor_columns(self, cursor: Any) -> list[int]:
        """The positions of the columns whose values name another cursor."""
        return []

    def insert(self, execute: Execute, insert: sa.Insert, returned: Returned) -> list[Any] | None:
        """Adds a row and returns its generated key, or None if the database cannot tell it."""
        if not returned:
            execute(insert)
            return []
        keys = (self.selected(expression, column) for expression, column in returned)
        rows = execute(insert.returning(*keys)).fetchall()
        return list(rows[0]) if rows else None

    def message(self, error: Exception) -> str:
        """The error's text, without the parts that quote a row."""
        return str(error)

    def login_advice(self, error: Exception) -> str | None:
        """What to do, if connecting failed in a way that another attempt cannot mend."""
        return None

    def is_misconfigured(self, error: Exception) -> bool:
        """Whether connecting failed because of what the URL says."""
        # For an option that it cannot use, a driver raises whatever Python does.
        outages = (self.driver.Error, sa.exc.SQLAlchemyError, OSError)
        return isinstance(error, FileNotFoundError) or not isinstance(error, outages)

    def setting_advice(self, error: Exception) -> str | None:
        """The option that the URL lacks, if a statement failed for want of one."""
        return None

    def result_name(self, name: str) -> str:
        return name

    def is_text(self, type_code: Any) -> bool:
        return bool(type_code == self.driver.STRING)
