"""Oracle, through python-oracledb. Times travel as text, since the driver drops their offsets."""

import array
import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ....common.sql.values import TEMPORAL
from ....contract.backends.sql import Column
from ..statements import Binds, Expression
from .base import Engine, Execute, Inserted, Out, Returned, Work

_SECONDS = 'YYYY-MM-DD"T"HH24:MI:SS'
_MOMENT = re.compile(r"(?P<day>.{10})[T ]?(?P<time>[\d:]{8})?(?P<fraction>\.\d+)?(?P<offset>.*)")
# Reserved words that SQLAlchemy's list lacks.
_RESERVED = """access add audit column column_value file immediate increment initial maxextents
    mlslabel modify nested_table_id noaudit offline online privileges row rowid rownum rows session
    successful sysdate validate whenever"""


@dataclass(frozen=True)
class _National:
    """Text for an NCHAR column, which must not pass through the database's character set."""

    text: str

    def __str__(self) -> str:
        return self.text


class Oracle(Engine):
    name = "oracle"
    no_pushdown = ("", " AND ROWNUM > 0")
    nulls_are_largest = True
    empty_text_is_null = True

    def set_up(self, connection: Any, opener: sa.Engine) -> None:
        connection.outputtypehandler = self.fetch_exactly
        # Paging needs ORDER BY and `>` to agree.
        connection.cursor().execute("ALTER SESSION SET NLS_SORT = BINARY")

    def fetch_exactly(self, cursor: Any, metadata: Any) -> Any:
        """Numbers without a double on the way, and LOBs, vectors and objects as values."""
        driver = self.driver
        if metadata.type_code is driver.DB_TYPE_NUMBER:
            converter = Decimal if (metadata.scale or 0) > 0 else _integer_if_whole
            return cursor.var(Decimal, arraysize=cursor.arraysize, outconverter=converter)
        if metadata.type_code in (driver.DB_TYPE_OBJECT, driver.DB_TYPE_VECTOR):
            return cursor.var(metadata.type, arraysize=cursor.arraysize, outconverter=self.plain)
        inline = {
            driver.DB_TYPE_CLOB: driver.DB_TYPE_LONG,
            driver.DB_TYPE_NCLOB: driver.DB_TYPE_LONG_NVARCHAR,
            driver.DB_TYPE_BLOB: driver.DB_TYPE_LONG_RAW,
        }.get(metadata.type_code)
        return cursor.var(inline, arraysize=cursor.arraysize) if inline else None

    def plain(self, value: Any) -> Any:
        """An object such as SDO_GEOMETRY as a dict, and a collection or a vector as a list."""
        if isinstance(value, self.driver.DbObject):
            if value.type.iscollection:
                return [self.plain(item) for item in value.aslist()]
            names = (attribute.name for attribute in value.type.attributes)
            return {self.result_name(name): self.plain(getattr(value, name)) for name in names}
        if isinstance(value, self.driver.LOB):
            return value.read()
        return value.tolist() if isinstance(value, array.array) else value

    def begin(self, connection: Any, work: Work) -> None:
        connection.call_timeout = work.milliseconds
        if work.read_only:
            connection.cursor().execute("SET TRANSACTION READ ONLY")

    def interrupt(self, connection: Any) -> None:
        connection.cancel()

    def execute(self, cursor: Any, sql: str, parameters: dict[str, Any]) -> None:
        types = {"opaque": self.driver.DB_TYPE_CURSOR, "integer": int, "decimal": Decimal}
        types |= dict.fromkeys(TEMPORAL, self.driver.DB_TYPE_TIMESTAMP)
        types |= {"boolean": bool, "binary": self.driver.DB_TYPE_RAW}
        for name, value in parameters.items():
            if isinstance(value, Out):
                parameters[name] = value.variable = cursor.var(types.get(value.kind, str))
            elif isinstance(value, _National):
                parameters[name] = cursor.var(self.driver.DB_TYPE_NVARCHAR, len(value.text))
                parameters[name].setvalue(0, value.text)
        cursor.execute(sql, parameters)

    def result_sets(self, cursor: Any) -> Iterator[Any]:
        if cursor.description:
            yield cursor
            return
        # In thin mode, a statement without implicit results raises DPY-1004.
        with contextlib.suppress(self.driver.InterfaceError):
            yield from cursor.getimplicitresults()

    def insert(self, execute: Execute, insert: sa.Insert, returned: Returned) -> Inserted:
        cursor = execute(insert)
        row_id = cursor.lastrowid
        if not returned or row_id is None:
            return Inserted(cursor.rowcount != 0, None if returned else [])
        keys = sa.select(*(self.selected(expression, column) for expression, column in returned))
        same_row = sa.literal_column("ROWID") == Binds().add("row_id", row_id)
        return Inserted(True, list(execute(keys.where(same_row)).fetchone()))

    def message(self, error: Exception) -> str:
        # ORA-03301 lists the values of a duplicate key.
        return re.sub(r"(?s)ORA-03301.*|\nHelp: \S+", "", str(error))

    def message_without_values(self, error: Exception) -> str:
        # ORA-03302 quotes the text that could not be converted.
        return self.message(error).partition("ORA-03302")[0]

    @cached_property
    def _reserved(self) -> set[str]:
        return {*self.preview_dialect.identifier_preparer.reserved_words, *_RESERVED.split()}

    def new_binds(self) -> Binds:
        # Oracle refuses `:level` and `:comment`.
        return Binds(self._reserved)

    def identifier(self, name: str, exact: bool) -> str:
        if exact:
            return sa.quoted_name(name, True)
        bare = self.preview_dialect.identifier_preparer.quote(name.lower()) == name.lower()
        bare = bare and name.lower() not in self._reserved
        return name.lower() if bare else sa.quoted_name(name.upper(), True)

    def result_name(self, name: str) -> str:
        return name.lower() if name == name.upper() else name

    def is_text(self, type_code: Any) -> bool:
        clobs = (self.driver.DB_TYPE_CLOB, self.driver.DB_TYPE_NCLOB)
        return super().is_text(type_code) or type_code in clobs

    def bound(self, binds: Binds, column: Column, value: Any) -> Expression:
        if column.kind in TEMPORAL and (moment := _MOMENT.fullmatch(value or "")):
            text = f"{moment['day']}T{moment['time'] or '00:00:00'}"
            function, form = "TO_DATE", _SECONDS
            if moment["fraction"] or moment["offset"]:
                text += moment["fraction"] or ".0"
                function, form = "TO_TIMESTAMP", f"{form}.FF9"
            if moment["offset"]:
                text += f" {moment['offset']}"
                function, form = "TO_TIMESTAMP_TZ", f"{form} TZH:TZM"
            return sa.Function(function, binds.add(column.name, text), _quoted(form))
        if value and column.type.startswith(("nchar", "nvarchar")):
            value = _National(value)
        elif isinstance(value, bool) and column.type != "boolean":
            value = int(value)
        return binds.add(column.name, value)

    def operand(self, binds: Binds, column: Column, value: Any) -> Expression:
        operand = self.bound(binds, column, value)
        # Only two CHAR values compare without their padding.
        padded = {"char": "CHAR(2000)", "nchar": "NCHAR(1000)"}.get(column.type.split("(")[0])
        # SQLAlchemy's own cast would say VARCHAR2.
        return (
            sa.Function("CAST", operand.op("AS")(sa.literal_column(padded))) if padded else operand
        )

    def selected(self, stored: Expression, column: Column) -> Expression:
        if column.kind == "zoned":
            with_zone = stored.cast(sa.TIMESTAMP(timezone=True))
            value = with_zone if "local" in column.type else stored
            return sa.func.TO_CHAR(value, _quoted(f"{_SECONDS}.FFTZH:TZM"))
        if re.match(r"timestamp\([789]\)", column.type):
            return sa.func.TO_CHAR(stored, _quoted(f"{_SECONDS}.FF"))
        return stored

    def compared(self, stored: Expression, column: Column) -> Expression:
        if not column.large:
            return stored
        return sa.func.DBMS_LOB.SUBSTR(stored, sa.literal_column("1000"))


def _quoted(form: str) -> Expression:
    return sa.literal_column(f"'{form}'")


def _integer_if_whole(number: Decimal) -> int | Decimal:
    return int(number) if number == int(number) else number


ENGINE = Oracle()
