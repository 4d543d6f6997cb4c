"""Paging by key: each page starts after the last row's values, whatever its depth."""

import base64
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from ....common.sql.values import Undecoded, conditions_of
from ....contract.backends.sql import Column
from ..statements import Expression
from .access import TableAccess

_DECODERS: dict[str, Callable[[str], Any]] = {
    "int": int,
    "float": float,
    "Decimal": Decimal,
    "bytes": base64.b64decode,
    "Undecoded": lambda text: Undecoded(base64.b64decode(text)),
    "bool": lambda text: int(text == "True"),
}


Position = list[tuple[str, str] | None]
"""A row's sort values, each as its type's name and its text."""


class PageCursor(msgspec.Struct, frozen=True, omit_defaults=True):
    """Stored with a result, so an earlier release may have written it."""

    after: Position
    left: int | None
    """What remains of the caller's `limit`."""
    converted: list[str] = []
    """The columns not sorted as they are stored. The first page decides for all pages."""


class _Term(NamedTuple):
    column: Column
    expression: Expression
    descending: bool
    nulls_last: bool
    """NULLs keep the database's own place for them, so that its indexes serve the sort."""

    @property
    def nulls_follow(self) -> bool:
        return self.nulls_last and self.column.nullable


class Ordering:
    def __init__(self, access: TableAccess, cursor: PageCursor | None) -> None:
        self.cursor = cursor
        self.converted = cursor.converted if cursor else []
        self._access = access
        self._engine = access.engine
        self._terms: dict[tuple[str, bool], _Term] = {}

    def add(self, column: Column, descending: bool) -> None:
        if not self.cursor and self._access.field(column).needs_conversion():
            self.converted.append(column.name)
        self._add(column, descending, column.name in self.converted)

    def _add(self, column: Column, descending: bool, converted: bool) -> None:
        expression = self._access.field(column).sorted(converted)
        nulls_last = self._engine.nulls_are_largest != descending
        term = _Term(column, expression, descending, nulls_last)
        self._terms.setdefault((column.name, converted), term)

    def break_ties(self, where: Mapping[str, Any]) -> bool:
        """Adds the key, unless there is none or its order would reveal a concealed value.

        A part that a filter fixes is left out, or the database would not seek on the next part.
        """
        fixed, key = self._access.fixed_values, self._access.relation.key_columns
        varying = [column for column in key if column.name not in fixed] or key
        varying = [column for column in varying if not _has_one_value(column, where)] or varying
        if not key or not all(column.sortable for column in varying):
            return False
        # The key's index serves one direction at a time.
        backwards = bool(self._terms) and all(
            term.descending and term.column in key for term in self._terms.values()
        )
        for column in varying:
            # A key is unique only as it is stored: "1.1" and "1.10" are one number.
            self._add(column, backwards, converted=False)
        return True

    def clauses(self) -> list[Expression]:
        return [t.expression.desc() if t.descending else t.expression for t in self._terms.values()]

    def positions(self) -> list[Expression]:
        """The sort values in a form that survives the trip back. They end each row."""
        return [
            self._engine.position(term.expression, term.column).label(f"page_key_{index}")
            for index, term in enumerate(self._terms.values())
        ]

    def position_of(self, row: Sequence[Any]) -> Position:
        return [_encode(value) for value in row[-len(self._terms) :]]

    def after(self, position: Position) -> list[Expression]:
        """The rows that follow, as ranges to read in turn.

        The first column's NULLs are a range of their own: joined by OR, no index could serve them.
        """
        terms = list(self._terms.values())
        values = [
            item and self._engine.resumed(self._access.binds, term.column, _decode(*item))
            for term, item in zip(terms, position, strict=True)
        ]
        first = terms[0]
        is_null = first.expression.is_(None)
        if values[0] is None:
            among_nulls = sa.and_(is_null, _later(terms[1:], values[1:]))
            return [among_nulls] if first.nulls_last else [among_nulls, sa.not_(is_null)]
        return [self._range(terms, values), *([is_null] if first.nulls_follow else [])]

    def _range(self, terms: list[_Term], values: list[Any]) -> Expression:
        """The later rows whose first column is not NULL."""
        first, start = terms[0], values[0]
        if len(terms) == 1:
            return _beyond(first, start)
        plain = all(value is not None for value in values) and not any(
            term.nulls_follow or term.descending != first.descending for term in terms[1:]
        )
        if self._engine.compares_rows and plain:
            row, last = sa.tuple_(*(term.expression for term in terms)), sa.tuple_(*values)
            return row < last if first.descending else row > last
        tied = sa.and_(first.expression == start, _later(terms[1:], values[1:]))
        # The bound is implied, but it tells the database where in an index to begin.
        bound = first.expression <= start if first.descending else first.expression >= start
        return sa.and_(bound, sa.or_(_beyond(first, start), tied))


def _has_one_value(column: Column, where: Mapping[str, Any]) -> bool:
    """Other kinds, blanks and other columns can match several stored values."""
    conditions = conditions_of(where.get(column.name))
    is_exact = column.kind in ("integer", "decimal", "text", "uuid")
    values = (value for op, value in conditions if op == "eq" and not isinstance(value, dict))
    return is_exact and any(value not in (None, "") for value in values)


def _later(terms: list[_Term], values: list[Any]) -> Expression:
    if not terms:
        return sa.false()
    term, value = terms[0], values[0]
    tied = sa.and_(term.expression == value, _later(terms[1:], values[1:]))
    if value is None:
        return tied if term.nulls_last else sa.or_(term.expression.is_not(None), tied)
    nulls = [term.expression.is_(None)] if term.nulls_follow else []
    return sa.or_(_beyond(term, value), *nulls, tied)


def _beyond(term: _Term, value: Expression) -> Expression:
    return term.expression < value if term.descending else term.expression > value


def _encode(value: Any) -> tuple[str, str] | None:
    if value is None:
        return None
    data = value.data if isinstance(value, Undecoded) else value
    text = base64.b64encode(data).decode() if isinstance(data, bytes) else str(data)
    return type(value).__name__, text


def _decode(type_name: str, text: str) -> Any:
    return _DECODERS.get(type_name, str)(text)
