"""MySQL and MariaDB, through PyMySQL."""

import contextlib
import re
import struct
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from ....common.sql.values import as_json
from ....common.values import MAX_REPLY_BYTES
from ....contract.backends.sql import Column
from ..statements import Binds, Expression, Spliced
from .base import WITHHELD, Engine, Execute, Inserted, Out, Returned, Work

_NOT_ROLLED_BACK = 1196  # MyISAM and its like have no transactions.
# About deprecated syntax, the choice of an index, replication, or the end of a procedure's loop.
_IRRELEVANT_WARNINGS = (1003, 1287, 1329, 1592, 1681, 1739)
_ALL_ROWS = 2**64 - 1
_SIGNALLED = 1642
_SIGNALLED_ERRORS = (1643, 1644)
_INCORRECT_VALUES = (1292, 1366, 1367, 1411, 1525)
_QUOTED_VALUES = re.compile(r"(?is)(?<!column )(?<!field )'.*'")
_BIT, _TIME, _VECTOR = 16, 11, 242
_VECTOR_ITEM = Column(name="", kind="float", single=True)
_SORTED_CHARACTERS = 1024
_UNBOUNDED = re.compile("(medium|long)?(text|blob)")
_TEXT_TYPES = (15, 247, 248, 249, 250, 251, 252, 253, 254)


class Mysql(Engine):
    name = "mysql"
    no_pushdown = ("", " LIMIT 18446744073709551614")
    skips_writes = False
    selects_alone = True
    needs_ping = False

    def set_up(self, connection: Any, opener: sa.Engine) -> None:
        connection.mcpgen_opener = opener  # Only another connection can stop this one.
        connection.mcpgen_settings = None
        renamed_in = (11, 1) if "MariaDB" in connection.server_version else (5, 7, 20)
        is_renamed = (opener.dialect.server_version_info or ()) >= renamed_in
        connection.mcpgen_read_only = "transaction_read_only" if is_renamed else "tx_read_only"
        connection.decoders[_BIT] = lambda data: int.from_bytes(data, "big")
        connection.decoders[_TIME] = str  # Not a duration.
        connection.decoders[_VECTOR] = _vector_text
        # The driver reads a type that is not in this set as ASCII, even if it is marked binary.
        self.driver.connections.TEXT_TYPES.add(_VECTOR)
        # Unless strict, the server cuts a value to fit. The other limits cut a sort or a result.
        connection.query(
            "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES'), "
            "max_sort_length = CAST(GREATEST(@@max_sort_length, 8192) AS UNSIGNED), "
            f"group_concat_max_len = {MAX_REPLY_BYTES}, completion_type = 'NO_CHAIN'"
        )
        # An open transaction would keep its snapshot and its right to write, whatever is set later.
        connection.rollback()

    def begin(self, connection: Any, work: Work) -> None:
        connection.mcpgen_settings = None
        connection.query(_settings(connection, work, _ALL_ROWS, autocommit=False))

    def select_alone(
        self, connection: Any, work: Work, sql: str, parameters: dict[str, Any], count: int | None
    ) -> Any:
        # Two statements cannot go in one message unless every statement may hold several.
        # So the settings stay with the session, and are sent only if they may differ.
        settings = _settings(connection, work, count or _ALL_ROWS, autocommit=True)
        present, connection.mcpgen_settings = connection.mcpgen_settings, None
        if settings != present:
            connection.query(settings)
        if work.runs_no_routine:
            connection.mcpgen_settings = settings
        cursor = self.cursor(connection, stream=count is not None)
        cursor.execute(sql, parameters)
        return cursor

    def interrupt(self, connection: Any) -> None:
        with contextlib.closing(connection.mcpgen_opener.raw_connection()) as other:
            other.cursor().execute(f"KILL QUERY {connection.thread_id():d}")

    def cursor(self, connection: Any, stream: bool) -> Any:
        return connection.cursor(self.driver.cursors.SSCursor if stream else None)

    def abandon(self, connection: Any, cursor: Any) -> bool:
        self.interrupt(connection)  # Closing reads every row that is still to come.
        with contextlib.suppress(self.driver.Error):
            cursor.close()
        return False

    def limit_rows(self, connection: Any, count: int) -> None:
        # Warnings follow the last row, so a SELECT that is abandoned has none.
        connection.query(f"SET sql_select_limit = {count:d}")

    def has_unread_rows(self, cursor: Any) -> bool:
        with contextlib.suppress(self.driver.Error):
            return cursor.fetchone() is not None  # The statement's own LIMIT overrides ours.
        return True

    def warnings(self, connection: Any, cursor: Any, conceals: bool) -> list[str]:
        listed = connection.show_warnings() if cursor.warning_count else ()
        return [
            WITHHELD if conceals and code == _SIGNALLED else _QUOTED_VALUES.sub("'...'", text)
            for _, code, text in listed
            if code not in _IRRELEVANT_WARNINGS
        ]

    def release(self, connection: Any) -> None:
        connection.rollback()  # Or UNLOCK TABLES would commit.
        connection.query("UNLOCK TABLES")
        connection.query("DO RELEASE_ALL_LOCKS()")

    def undo(self, connection: Any) -> bool:
        with connection.cursor() as cursor:
            cursor.execute("ROLLBACK")
            return not any(row[1] == _NOT_ROLLED_BACK for row in connection.show_warnings())

    def out_parameter(self, binds: Binds, name: str, out: Out) -> Expression:
        return _variable(out)

    def before_call(self, binds: Binds, outs: dict[str, Out]) -> list[Spliced]:
        # Each variable still holds what the connection's last caller got.
        return [
            Spliced(["SET ", _variable(out), " = ", binds.add(name, out.given)])
            for name, out in outs.items()
        ]

    def out_values(self, execute: Execute, outs: Collection[Out]) -> Sequence[Any]:
        return list(execute(sa.select(*map(_variable, outs))).fetchone())

    def insert(self, execute: Execute, insert: sa.Insert, returned: Returned) -> Inserted:
        cursor = execute(insert)
        known = all(column.identity for _, column in returned)
        key = [cursor.lastrowid for _ in returned] if known else None
        return Inserted(cursor.rowcount != 0 or bool(key), key)

    def message(self, error: Exception) -> str:
        text = str(error.args[-1]) if error.args else ""
        return re.sub(r"(?s)^Duplicate entry '.*' for", "Duplicate entry for", text)

    def message_without_values(self, error: Exception) -> str:
        code, state = next(iter(error.args), None), getattr(error, "sqlstate", None) or ""
        if code in _INCORRECT_VALUES or (state.startswith("22") and code not in _SIGNALLED_ERRORS):
            return _QUOTED_VALUES.sub("'...'", self.message(error))
        return self.message(error)

    def is_text(self, type_code: Any) -> bool:
        return type_code in _TEXT_TYPES

    def bound(self, binds: Binds, column: Column, value: Any) -> Expression:
        bound = binds.add(column.name, value)
        return sa.func.STRING_TO_VECTOR(bound) if column.type.startswith("vector") else bound

    def sorted(self, stored: Expression, column: Column) -> Expression:
        if column.type in ("enum", "set"):  # These sort by their number but compare by their text.
            return stored + sa.literal_column("0")
        if _UNBOUNDED.match(column.type) or (column.length or 0) > _SORTED_CHARACTERS:
            # A sort sees only the start of a long value, so a page's comparison must too.
            return sa.func.LEFT(stored, sa.literal_column(str(_SORTED_CHARACTERS)))
        return stored

    def period(self, stored: Expression, length: int) -> Expression:
        return sa.func.LEFT(stored, sa.literal_column(str(length)))

    def selected(self, stored: Expression, column: Column) -> Expression:
        # A FLOAT is sent with only six of its digits.
        return stored + sa.literal_column("0e0") if column.kind == "float" else stored


def _settings(connection: Any, work: Work, rows: int, autocommit: bool) -> str:
    """For the session, since a procedure may start another transaction."""
    milliseconds = work.rounded_milliseconds
    if "MariaDB" in connection.server_version:
        timeout = f", max_statement_time = {milliseconds / 1000}"
    else:  # It covers only SELECT, and only since 5.7.8; `interrupt` covers the rest.
        timeout = f"/*!50708 , max_execution_time = {milliseconds} */"
    return (
        f"SET SESSION {connection.mcpgen_read_only} = {work.read_only:d}, "
        f"autocommit = {autocommit:d}, sql_select_limit = {rows:d} {timeout}"
    )


def _variable(out: Out) -> Expression:
    return sa.literal_column(f"@mcpgen_out_{out.number:d}")


def _vector_text(data: bytes) -> str:
    numbers = (as_json(number, _VECTOR_ITEM) for (number,) in struct.iter_unpack("<f", data))
    return f"[{','.join(map(str, numbers))}]"


ENGINE = Mysql()
