"""PostgreSQL, through psycopg."""

import datetime
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import MONEY

from ....common.sql.connectors import CONNECT_SECONDS
from ....common.sql.lexing import COMMENTS
from ....common.values import json_text, parse_json
from ....contract.backends.sql import Column, Kind
from ..expressions.syntax import Computed
from ..statements import Binds, Expression
from .base import WITHHELD, Engine, Work

_SETTINGS = {
    "standard_conforming_strings": "on",
    "datestyle": "ISO",
    "intervalstyle": "iso_8601",
    "extra_float_digits": 3,
}
_RESET = "".join(f"; RESET {name}" for name in ("statement_timeout", *_SETTINGS))
_SET_LOCALLY = "SELECT " + ", ".join(
    f"pg_catalog.set_config('{name}', '{value}', true)"
    for name, value in {"statement_timeout": "%d", **_SETTINGS}.items()
)
# The driver would read these in the session's own style, which is not the transaction's.
_DATED_TYPES: dict[str, Callable[[str], Any]] = {
    "date": datetime.date.fromisoformat,
    "timestamp": datetime.datetime.fromisoformat,
    "timestamptz": datetime.datetime.fromisoformat,
}
# Python's types would lose an interval's months, and spell the others in Python's way.
_TEXT_TYPES = """interval int4range int8range numrange daterange tsrange tstzrange int4multirange
    int8multirange nummultirange datemultirange tsmultirange tstzmultirange"""
_REFCURSOR = 1790
_CALL = re.compile(rf'(?is)(?:\s|{COMMENTS["postgres"]})*+CALL\s+((?:"[^"]*"|[\w$.\s])+)\(')
_RETURNS_CURSOR = f"""SELECT FROM pg_proc, parse_ident(%s) AS path, cardinality(path) AS last
    WHERE proname = path[last] AND {_REFCURSOR} = ANY (proallargtypes) AND CASE last
    WHEN 1 THEN pg_function_is_visible(oid)
    ELSE pronamespace = to_regnamespace(quote_ident(path[last - 1])) END"""


class Postgres(Engine):
    name = "postgres"
    no_pushdown = ("", " OFFSET 0")
    nulls_are_largest = True
    compares_rows = True
    decodes_json = True
    errors_abort_transaction = True
    routes_inserts = True
    needs_ping = False
    # The event loop of Windows cannot watch a socket for another reader.
    sends_ahead = sys.platform != "win32"

    @cached_property
    def selects_alone(self) -> bool:  # type: ignore[override]
        return bool(self.driver.capabilities.has_pipeline())

    def set_up(self, connection: Any, opener: sa.Engine) -> None:
        from psycopg.types.json import set_json_loads
        from psycopg.types.string import TextLoader

        from .postgres_pipeline import Pipeline

        connection.rollback()
        connection.autocommit = True  # `begin` opens each transaction itself, in one round trip.
        connection.mcpgen_set_for_session = False
        adapters = connection.adapters
        notices = connection.mcpgen_notices = []
        connection.add_notice_handler(
            lambda notice: notices.append((notice.severity_nonlocalized, notice.message_primary))
        )
        set_json_loads(_parsed, connection)
        for name in _TEXT_TYPES.split():
            adapters.register_loader(name, TextLoader)
        for name in ("time", "timetz"):
            usual = adapters.get_loader(adapters.types[name].oid, self.driver.pq.Format.TEXT)
            adapters.register_loader(name, _or_text(usual))
        for name, parse in _DATED_TYPES.items():
            adapters.register_loader(name, _iso_or_text(parse))
        connection.mcpgen_pipeline = Pipeline(connection)

    def begin(self, connection: Any, work: Work) -> None:
        connection.mcpgen_notices.clear()
        settings = {"statement_timeout": work.milliseconds, **_SETTINGS}
        # A procedure can commit only outside a transaction.
        alone = work.procedure and not work.read_only
        steps = [] if alone else ["BEGIN READ ONLY" if work.read_only else "BEGIN"]
        scope = "SESSION" if alone else "LOCAL"
        steps += [f"SET {scope} {name} = {value}" for name, value in settings.items()]
        connection.execute("; ".join(steps))
        connection.mcpgen_set_for_session = alone

    def select_alone(
        self, connection: Any, work: Work, sql: str, parameters: dict[str, Any], count: int | None
    ) -> Any:
        connection.mcpgen_notices.clear()
        begin = [b"BEGIN READ ONLY", (_SET_LOCALLY % work.milliseconds).encode()]
        return connection.mcpgen_pipeline.select(begin, sql, parameters, count)

    def has_unread_rows(self, cursor: Any) -> bool:
        return bool(getattr(cursor, "may_get_more_rows", True))

    def abandon(self, connection: Any, cursor: Any) -> bool:
        if getattr(cursor, "may_get_more_rows", False):
            self.interrupt(connection)  # Closing reads every row that is still to come.
            return False
        return super().abandon(connection, cursor)

    def interrupt(self, connection: Any) -> None:
        connection.cancel_safe(timeout=CONNECT_SECONDS)

    def cursor(self, connection: Any, stream: bool) -> Any:
        in_transaction = connection.info.transaction_status.name == "INTRANS"
        return connection.cursor("mcpgen") if stream and in_transaction else connection.cursor()

    def execute(self, cursor: Any, sql: str, parameters: dict[str, Any]) -> None:
        connection = cursor.connection
        call = connection.info.transaction_status.name == "IDLE" and _CALL.match(sql)
        if call and connection.execute(_RETURNS_CURSOR, [call[1].strip()]).rowcount:
            connection.execute("BEGIN")  # Outside a transaction, a cursor ends with the CALL.
        cursor.execute(sql, parameters)

    def cursor_columns(self, cursor: Any) -> list[int]:
        return [index for index, item in enumerate(cursor.description) if item[1] == _REFCURSOR]

    def warnings(self, connection: Any, cursor: Any, conceals: bool) -> list[str]:
        said = [text for severity, text in connection.mcpgen_notices if severity == "WARNING"]
        connection.mcpgen_notices.clear()
        return [WITHHELD] if said and conceals else said

    def release(self, connection: Any) -> None:
        # In one message, or a pooler could give the rest to another session.
        ending = "" if connection.info.transaction_status.name == "IDLE" else "ROLLBACK; "
        reset = _RESET if connection.mcpgen_set_for_session else ""
        connection.execute(f"{ending}CLOSE ALL; SELECT pg_advisory_unlock_all(){reset}")

    def message(self, error: Exception) -> str:
        diagnostics = getattr(error, "diag", None)
        return (diagnostics and diagnostics.message_primary) or str(error)

    def message_without_values(self, error: Exception) -> str:
        state, message = getattr(error, "sqlstate", None) or "", self.message(error)
        origin = getattr(getattr(error, "diag", None), "source_function", None)
        is_bad_data = state.startswith("22") and origin != "exec_stmt_raise"  # RAISE has any code.
        return re.sub(r'(?s)".*"', '"..."', message) if is_bad_data else message

    def identifier(self, name: str, exact: bool) -> str:
        return super().identifier(name if exact or not name.isascii() else name.lower(), exact)

    def bound(self, binds: Binds, column: Column, value: Any) -> Expression:
        if column.type == "money" and isinstance(value, int | float | Decimal):
            # Not as text, whose separators the database reads by its locale.
            return binds.add(column.name, Decimal(str(value))).cast(MONEY)
        # Text takes the column's own type, whereas a double never equals a `real`.
        if value is not None and column.kind in ("float", "array"):
            value = _literal(value)
        return binds.add(column.name, value)

    def selected(self, stored: Expression, column: Column) -> Expression:
        # The driver leaves an array of enums, or of another type that it lacks, as one text.
        custom = column.kind == "array" and column.item == "unknown"
        return stored.cast(sa.ARRAY(sa.Text)) if custom else stored

    def as_text(self, stored: Expression, column: Column) -> Expression:
        return stored.cast(sa.Text)

    def summed(self, values: Expression, kind: Kind) -> Computed:
        # The sum of a REAL is a REAL, which keeps seven digits.
        return super().summed(values.cast(sa.Double) if kind == "float" else values, kind)

    def period(self, stored: Expression, length: int) -> Expression:
        # TO_CHAR would count `infinity` among the NULLs.
        return sa.func.coalesce(super().period(stored, length), stored.cast(sa.Text))

    def position(self, ordered: Expression, column: Column) -> Expression:
        return ordered.cast(sa.Text)


def _parsed(data: str | bytes) -> Any:
    """The driver decodes the text first only if it is not UTF-8."""
    text = data if isinstance(data, str) else bytes(data).decode()
    try:
        return parse_json(text)
    except ValueError:  # It nests too deep.
        return text


def _literal(value: Any) -> Any:
    if isinstance(value, list):
        return [_literal(item) for item in value]
    if isinstance(value, dict):
        return json_text(value)
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return None if value is None else str(value)


def _or_text(usual: Any) -> Any:
    """A loader that keeps what Python has no value for, such as `infinity`, as text."""
    from psycopg import DataError
    from psycopg.adapt import Loader

    class Lenient(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._usual = usual(oid, context)

        def load(self, data: Any) -> Any:
            try:
                return self._usual.load(data)
            except DataError:
                return bytes(data).decode()

    return Lenient


def _iso_or_text(parse: Callable[[str], Any]) -> Any:
    """The same, for a date in the ISO style."""
    from psycopg.adapt import Loader

    class Iso(Loader):
        def load(self, data: Any) -> Any:
            text = str(data, "ascii")
            try:
                return text if text.endswith("BC") else parse(text)
            except ValueError:
                return text

    return Iso


ENGINE = Postgres()
