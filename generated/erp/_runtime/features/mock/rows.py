"""A SQLite database of made-up rows, for tables of any dialect."""

import contextlib
import logging
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from ...common.exact_numbers import parse_number
from ...common.sql.sqlite_names import quoted
from ...common.sql.values import TEMPORAL
from ...contract.backends.sql import NUMBERS, Catalog, Column, Relation
from .values import made_up

Filters = Mapping[tuple[str, str], Sequence[tuple[str, Any]]]
"""By table and column, the operators and operands that the rows should meet."""
_Row = dict[str, Any]

_ROWS = 10
_TYPES = {"integer": "INTEGER", "boolean": "INTEGER", "decimal": "NUMERIC", "float": "REAL"}
_FRESH_TEXT = "lower(hex(randomblob(8)))"
_FRESH_UUID = "'00000000-0000-4000-8000-' || lower(hex(randomblob(6)))"
_log = logging.getLogger("mcpgen")


def database_image(catalog: Catalog, filters: Filters) -> bytes:
    """A view becomes a table with rows of its own."""
    rows = _Rows(catalog, filters).all()
    with contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.execute("PRAGMA user_version = 1")  # An empty database has no image.
        for key, table in catalog.items():
            marks = ", ".join("?" * len(table.columns))
            try:
                database.execute(_definition(table, catalog))
                insert = f"INSERT OR IGNORE INTO {quoted(table.name)} VALUES ({marks})"
                database.executemany(insert, [[*row.values()] for row in rows[key]])
            except (sqlite3.Error, OverflowError) as error:
                _log.warning("The mock's SQLite cannot hold the table %s: %s", key, error)
        return database.serialize()


def _definition(table: Relation, catalog: Catalog) -> str:
    parts = []
    for column in table.columns:
        part = f"{quoted(column.name)} {_TYPES.get(column.kind, 'TEXT')}"
        is_row_id = column.kind == "integer" and table.key == (column.name,)
        if (column.has_default or column.identity or column.computed) and not is_row_id:
            part += f" DEFAULT ({_default(column, column.name in table.key)})"
        if not column.nullable:
            part += " NOT NULL"
        if parent := _parent(column, catalog):
            part += f" REFERENCES {quoted(catalog[parent[0]].name)}"
        parts.append(part)
    if table.key:
        parts.append(f"PRIMARY KEY ({', '.join(map(quoted, table.key))})")
    return f"CREATE TABLE {quoted(table.name)} ({', '.join(parts)})"


def _parent(column: Column, catalog: Catalog) -> tuple[str, str] | None:
    """SQLite enforces only a reference to a whole key."""
    key, name = column.references or ("", "")
    return (key, name) if key in catalog and catalog[key].key == (name,) else None


def _default(column: Column, is_key: bool) -> str:
    """The catalogue says only that there is one."""
    if is_key and column.kind in NUMBERS:
        return "abs(random() % 1000000000)"
    if is_key and column.kind not in TEMPORAL:
        return _FRESH_UUID if column.kind == "uuid" else _FRESH_TEXT
    value = _plain(column, 1)
    return f"x'{value.hex()}'" if isinstance(value, bytes) else _literal(value)


def _literal(value: Any) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


class _Rows:
    """Row 3 of a table refers to row 3 of each parent, so keys of several columns hold too."""

    def __init__(self, catalog: Catalog, filters: Filters) -> None:
        self._catalog, self._filters = catalog, filters
        self._columns = {
            (key, column.name): column for key, table in catalog.items() for column in table.columns
        }

    def all(self) -> dict[str, list[_Row]]:
        rows = {
            key: [
                {column.name: self._value((key, column.name), number) for column in table.columns}
                for number in range(1, _ROWS + 1)
            ]
            for key, table in self._catalog.items()
        }
        pending = [(key, row) for key in rows for row in rows[key]] if self._filters else []
        while pending:  # A filter may name a parent that has no row yet.
            key, row = pending.pop()
            for column in self._catalog[key].columns:
                if (value := row[column.name]) is not None and (
                    parent := _parent(column, self._catalog)
                ):
                    others, name = rows[parent[0]], parent[1]
                    if all(str(other[name]) != str(value) for other in others):
                        others.append(others[0] | {name: value})
                        pending.append((parent[0], others[-1]))
        return rows

    def _value(self, place: tuple[str, str], number: int, seen: tuple[Any, ...] = ()) -> Any:
        column = self._columns[place]
        target = column.references
        if target is None or target not in self._columns or place in seen:
            value = _plain(column, number)
        elif target[0] == place[0] and column.nullable:  # A tree, whose root is the first row.
            value = self._value(target, 1, (*seen, place)) if number > 1 else None
        else:
            value = self._value(target, number, (*seen, place))
        for operator, operand in self._filters.get(place, ()):
            value = _meeting(value, operator, _stored(operand, column), column, number)
        return value


def _plain(column: Column, number: int) -> Any:
    kind = column.kind
    if choices := column.values or tuple(column.codes):
        return _stored(choices[(number - 1) % len(choices)], column)
    if kind in ("datetime", "zoned"):
        return f"{made_up('date', '', number)} 09:00:00{'+00:00' if kind == 'zoned' else ''}"
    if kind in ("decimal", "float"):
        return number + 0.5 if column.scale or kind == "float" else number
    if kind == "binary":
        return bytes([number])
    if kind == "json":
        return "[]" if column.item != "unknown" else "{}"
    value = made_up("text" if kind in ("unknown", "opaque") else kind, column.name, number)
    if kind == "text" and column.length and len(value) > column.length:
        return str(number)[-column.length :]
    return int(value) if kind == "boolean" else value


def _stored(value: Any, column: Column) -> Any:
    if isinstance(value, list):
        return [_stored(item, column) for item in value]
    if isinstance(value, str) and column.kind in (*NUMBERS, "boolean"):
        number = {"true": 1, "false": 0}.get(value.lower(), parse_number(value))
        value = value if number is None else number
    elif isinstance(value, str) and column.kind in TEMPORAL:
        value = value.replace("T", " ")
    return float(value) if isinstance(value, Decimal) else value


def _meeting(value: Any, operator: str, operand: Any, column: Column, number: int) -> Any:
    """`ne` and `not_in` change nothing: the rows that they exclude show the filter at work."""
    if operator == "eq":
        return operand
    if operator == "in" and operand:
        return operand[(number - 1) % len(operand)]
    if operator in ("contains", "starts_with"):
        return f"{operand}{number}"
    if operator not in ("gt", "gte", "lt", "lte") or operand is None:
        return value
    is_above = operator.startswith("g")
    with contextlib.suppress(TypeError):
        if value > operand if is_above else value < operand:
            return value
    step = number if is_above else -number
    if column.kind in TEMPORAL:
        with contextlib.suppress(ValueError, OverflowError):
            day = date.fromisoformat(str(operand)[:10]) + timedelta(step)
            return f"{day}{str(value or '')[10:]}"
    return f"{operand}{number}" if isinstance(operand, str) else operand + step
