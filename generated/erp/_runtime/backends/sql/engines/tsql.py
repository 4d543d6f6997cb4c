"""SQL Server, through pymssql. It has no read-only transaction, so reads are rolled back."""

import math
import re
from typing import Any

import sqlalchemy as sa

from ....common.sql.connectors import pymssql_details
from ....contract.backends.sql import Column, Kind
from ..expressions.syntax import Computed
from ..statements import Binds, Expression
from .base import Engine, Execute, Inserted, Returned, Work

_MAX_VARCHAR = 8000
_MAX_NVARCHAR = 4000
_FIRST_OWN_ERROR = 50_000
_QUOTED_VALUE = re.compile(r"(?s)(value:? )'.*'")
_NARROW = re.compile(r"(?:char|character|varchar|text)\b")


class Tsql(Engine):
    name = "tsql"
    no_pushdown = ("TOP 9223372036854775807 ", "")
    like_specials = r"[/%_\[]"
    counts_rows = False
    row_count_query = "\n; SELECT @@ROWCOUNT"

    def begin(self, connection: Any, work: Work) -> None:
        connection._conn.query_timeout = math.ceil(work.milliseconds / 1000)

    def interrupt(self, connection: Any) -> None:
        """FreeTDS allows no second thread on a connection; `query_timeout` ends the query."""

    def abandon(self, connection: Any, cursor: Any) -> bool:
        connection._conn.cancel()
        return True

    def insert(self, execute: Execute, insert: sa.Insert, returned: Returned) -> Inserted:
        if len(returned) != 1 or not returned[0][1].identity:
            execute(insert)
            return Inserted(True, None if returned else [])  # The count may be a trigger's.
        # OUTPUT fails on a table with a trigger.
        cursor = execute(insert, suffix="; SELECT SCOPE_IDENTITY()")
        rows = [each.fetchall() for each in self.result_sets(cursor)]
        return Inserted(True, [int(rows[-1][0][0])])

    def message(self, error: Exception) -> str:
        detail = pymssql_details(error)[-1]
        text = detail.decode(errors="replace") if isinstance(detail, bytes) else str(detail)
        return re.sub(r"(?s)The duplicate key value is.*|DB-Lib error message 20018.*", "", text)

    def message_without_values(self, error: Exception) -> str:
        number = pymssql_details(error)[0]
        if isinstance(number, int) and number >= _FIRST_OWN_ERROR:
            return self.message(error)
        return _QUOTED_VALUE.sub(r"\1'...'", self.message(error))

    def bound(self, binds: Binds, column: Column, value: Any) -> Expression:
        if isinstance(value, bytes):
            value = bytearray(value)  # pymssql quotes bytes as text if they look like ASCII.
        elif value and column.kind == "date" and not column.type:
            value = value.replace("-", "")  # DATETIME reads only this form in every language.
        elif isinstance(value, str):
            # pymssql sends a literal, in which a backslash would join its line to the next.
            value = re.sub(r"\\(\r?\n)", r"\\\\\1\1", value)
        return binds.add(column.name, value)

    def operand(self, binds: Binds, column: Column, value: Any) -> Expression:
        operand = self.bound(binds, column, value)
        # pymssql sends N'...'. Against that, a VARCHAR compares in another order than it sorts,
        # and may not use its index. Only ASCII is sure to survive the cast.
        is_narrow = column.type.startswith(("char", "varchar")) and isinstance(value, str)
        fits = is_narrow and value.isascii() and len(value) <= _MAX_VARCHAR
        return operand.cast(sa.VARCHAR(_MAX_VARCHAR)) if fits else operand

    def selected(self, stored: Expression, column: Column) -> Expression:
        if _NARROW.match(column.type):
            # The driver's Windows build reads a code page that it lacks, such as GBK, as Latin-1.
            fits = column.length and column.length <= _MAX_NVARCHAR
            return stored.cast(sa.NVARCHAR(column.length if fits else None))
        # These hold seven digits of a second, and the driver keeps six.
        is_fine = column.type.startswith(("datetime2", "datetimeoffset"))
        return _iso_text(stored) if is_fine else stored

    def position(self, ordered: Expression, column: Column) -> Expression:
        is_time = column.kind in ("datetime", "zoned", "time")
        return _iso_text(ordered) if is_time else self.selected(ordered, column)

    def compared(self, stored: Expression, column: Column) -> Expression:
        whole = sa.VARBINARY() if column.kind == "binary" else sa.NVARCHAR()
        return stored.cast(whole) if column.large else stored

    def period(self, stored: Expression, length: int) -> Expression:
        return sa.func.LEFT(_iso_text(stored), sa.literal_column(str(length)))

    def summed(self, values: Expression, kind: Kind) -> Computed:
        # The sum of an INT is an INT, and would overflow.
        return super().summed(values.cast(sa.DECIMAL(38, 0)) if kind == "integer" else values, kind)

    def locking(self, select: sa.Select[Any], table: sa.TableClause) -> sa.Select[Any]:
        return select.with_hint(table, "WITH (UPDLOCK, ROWLOCK)")

    def as_text(self, stored: Expression, column: Column) -> Expression:
        return self.compared(stored, column)


def _iso_text(value: Expression) -> Expression:
    return sa.func.CONVERT(sa.literal_column("VARCHAR(40)"), value, sa.literal_column("126"))


ENGINE = Tsql()
