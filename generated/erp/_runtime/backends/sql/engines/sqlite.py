"""SQLite, through the standard library."""

import sqlite3
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from ....common.sql.address import Address
from ....common.sql.sqlite_names import file_uri
from ....common.sql.values import TEMPORAL, Undecoded, invalid
from ....common.values import MAX_REPLY_BYTES
from ....contract.backends.sql import Column, Kind
from ....model.source import Source
from ..expressions.fields import Field
from ..expressions.syntax import Computed
from ..sqlite_values import FIELDS
from ..sqlite_values.functions import define_functions, stored_number
from ..sqlite_values.survey import Connection
from ..statements import Binds, Expression
from .base import Engine, Work
from .seeding import database_file

_STEPS_BETWEEN_CHECKS = 100_000


class Sqlite(Engine):
    name = "sqlite"
    no_pushdown = ("", " LIMIT -1 OFFSET 0")
    compares_rows = True
    has_schemas = False
    opens_read_only = True
    is_local = True
    needs_ping = False

    def opener(self, address: Address, source: Source, read_only: bool) -> sa.Engine:
        path = database_file(address.database or "", source)

        def connect() -> sqlite3.Connection:
            uri = file_uri(path, "ro" if read_only else "rw")
            connection = sqlite3.connect(
                uri, uri=True, isolation_level=None, check_same_thread=False, factory=Connection
            )
            connection.text_factory = _text
            define_functions(connection)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2 * MAX_REPLY_BYTES)
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.execute("PRAGMA foreign_keys = ON")
            return connection

        return sa.create_engine(
            "sqlite://", creator=connect, paramstyle="named", poolclass=sa.NullPool
        )

    def begin(self, connection: Any, work: Work) -> None:
        connection.set_progress_handler(work.expired, _STEPS_BETWEEN_CHECKS)
        if connection.busy_timeout != (milliseconds := work.rounded_milliseconds):
            connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
            connection.busy_timeout = milliseconds
        if not work.runs_no_routine:
            connection.busy_timeout = None  # A named query can be a PRAGMA.
        if not work.read_only:
            connection.execute("BEGIN IMMEDIATE")

    def interrupt(self, connection: Any) -> None:
        connection.interrupt()

    def result_sets(self, cursor: Any) -> Iterator[Any]:
        if cursor.description:
            yield cursor
        cursor.close()

    def changed_rows(self, connection: Any, cursor: Any) -> int | None:
        # The driver counts only a statement that begins with its verb.
        return int(connection.execute("SELECT changes()").fetchone()[0])

    def total_changes(self, connection: Any) -> int:
        return int(connection.total_changes)

    def message(self, error: Exception) -> str:
        if not str(error).startswith("no such collation sequence"):
            return str(error)
        return (
            f"{error}. Only the file's own application has it, so only that can change the rows "
            "of an index that uses it. A query can compare and sort with COLLATE BINARY"
        )

    def field_class(self, column: Column) -> type[Field]:
        return FIELDS.get(column.kind, Field)

    def is_text(self, type_code: Any) -> bool:
        return False

    def bound(self, binds: Binds, column: Column, value: Any) -> Expression:
        if isinstance(value, Decimal):
            value = stored_number(value)
        elif value and column.kind in TEMPORAL:
            value = value.replace("T", " ")  # The form that SQLite's own functions write.
        return binds.add(column.name, value)

    def assigned(self, binds: Binds, column: Column, value: Any) -> Expression:
        if isinstance(value, Decimal) and isinstance(stored_number(value), str):
            raise invalid(f"SQLite keeps 15 digits, so {column.name} would be rounded.")
        return self.bound(binds, column, value)

    def summed(self, values: Expression, kind: Kind) -> Computed:
        if kind != "decimal":
            return super().summed(values, kind)
        total = sa.func.decimal_sum(values)
        return Computed(total, total.cast(sa.NUMERIC))

    def resumed(self, binds: Binds, column: Column, value: Any) -> Expression:
        if isinstance(value, Undecoded):
            return binds.add(column.name, value.data).cast(sa.Text)
        return binds.add(column.name, stored_number(value) if type(value) is Decimal else value)


def _text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Undecoded(data)


ENGINE = Sqlite()
