"""What an engine provides, with the behaviour that most share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from ....common.sql.address import Address
from ....contract.backends.sql import Column, Kind
from ....model.source import Source
from ..expressions.fields import Field
from ..expressions.syntax import Syntax
from ..statements import Binds, Expression, Spliced

WITHHELD = "its text is withheld, since it may quote a hidden value"
Execute = Callable[..., Any]
"""`Session.execute`."""
Returned = Sequence[tuple[Expression, Column]]


class Inserted(NamedTuple):
    counted: bool
    """False if the database says that it added no row."""
    key: list[Any] | None
    """The generated part, or None if the database cannot tell it."""


@dataclass
class Out:
    """Stands for an OUT parameter until there is a cursor to make its variable."""

    kind: Kind
    number: int
    given: Any
    """The value that goes in, which is NULL unless the parameter is INOUT."""
    variable: Any = None

    def __str__(self) -> str:
        return "OUT"


@dataclass(slots=True, kw_only=True)
class Work:
    """What a transaction is for, and how long it may take."""

    read_only: bool
    procedure: bool
    milliseconds: int
    expired: Callable[[], bool]
    runs_no_routine: bool

    @property
    def rounded_milliseconds(self) -> int:
        """Up to a tenth of a second, so that the last call's setting can mostly stay."""
        return -(-self.milliseconds // 100) * 100


class Engine(Syntax, ABC):
    opens_read_only = False
    """Whether reads take connections of their own."""
    selects_alone = False
    """Whether it has `select_alone`."""
    sends_ahead = False
    """Whether that never blocks, and its cursor has `arrives` for the event loop."""
    is_local = False
    """Whether statements run in this process, so that most wait for nothing."""
    needs_ping = True
    """False if `begin` itself finds out whether the database has closed the connection."""
    decodes_json = False
    errors_abort_transaction = False
    routes_inserts = False
    """Whether a row that a trigger stores in a child table is counted as none."""
    counts_rows = True
    """Whether the driver's row count is the statement's own, and never a trigger's."""
    row_count_query = ""
    """If it is not, what to append to a statement for its own count as a last result."""
    skips_writes = True
    """Whether a trigger, rule or policy can skip a row that an UPDATE matches."""

    @property
    def driver(self) -> Any:
        return self.connector.driver

    def field_class(self, column: Column) -> type[Field]:
        return Field

    def opener(self, address: Address, source: Source, read_only: bool) -> sa.Engine:
        """What opens new connections."""
        url, options = self.connector.settings(address)
        opener = sa.create_engine(url, poolclass=sa.NullPool, **options)
        sa.event.listen(opener, "connect", lambda connection, _: self.set_up(connection, opener))
        return opener

    def set_up(self, connection: Any, opener: sa.Engine) -> None:
        """Prepares a new connection."""

    @abstractmethod
    def begin(self, connection: Any, work: Work) -> None:
        """Starts a transaction under the database's own time limit."""

    def select_alone(
        self, connection: Any, work: Work, sql: str, parameters: dict[str, Any], count: int | None
    ) -> Any:
        """A cursor on a read-only, time-limited SELECT that leaves no transaction open.

        With a `count`, it is streamed, and no more rows will be read.
        """
        raise NotImplementedError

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
        connection.rollback()

    def undo(self, connection: Any) -> bool:
        """After a failed write: whether a rollback leaves nothing of it. One follows."""
        return True

    def result_sets(self, cursor: Any) -> Iterator[Any]:
        while True:
            if cursor.description:
                yield cursor
            if not cursor.nextset():
                return

    def out_parameter(self, binds: Binds, name: str, out: Out) -> Expression:
        return binds.add(name, out)

    def before_call(self, binds: Binds, outs: dict[str, Out]) -> list[Spliced]:
        """The statements that set up these OUT parameters."""
        return []

    def out_values(self, execute: Execute, outs: Collection[Out]) -> Sequence[Any]:
        return [out.variable.getvalue() for out in outs]

    def cursor_columns(self, cursor: Any) -> list[int]:
        """The positions of the columns whose values name another cursor."""
        return []

    def insert(self, execute: Execute, insert: sa.Insert, returned: Returned) -> Inserted:
        if not returned:
            return Inserted(execute(insert).rowcount != 0, [])
        keys = (self.selected(expression, column) for expression, column in returned)
        rows = execute(insert.returning(*keys)).fetchall()
        return Inserted(bool(rows), list(rows[0]) if rows else None)

    def message(self, error: Exception) -> str:
        """The error's text, without the parts that quote a row."""
        return str(error)

    def message_without_values(self, error: Exception) -> str:
        """For a source that hides values, which a failed conversion may quote."""
        return self.message(error)

    def result_name(self, name: str) -> str:
        return name

    def is_text(self, type_code: Any) -> bool:
        return bool(type_code == self.driver.STRING)
