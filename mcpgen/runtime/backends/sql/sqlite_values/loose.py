"""Columns that may hold values of another kind than they declare."""

import base64
import re
import sqlite3
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import Undecoded
from ....common.values import MAX_SAFE_INTEGER, number_text
from ....contract.sql import Column
from ..fields import COMPARISONS, Field
from ..statements import Expression
from .survey import Survey, qualified

IS_NUMBER = "typeof({0}) IN ('integer', 'real')"
_KNOWN_COLLATIONS = ("", "binary", "nocase", "rtrim")
_ESCAPE = re.compile(rb"\\x\{([89a-f][0-9a-f])\}")
_WORDS = [("f", "t"), ("false", "true"), ("n", "y"), ("no", "yes")]
_BOOLEANS: list[tuple[Any, Any]] = [
    (0, 1),
    (0, -1),
    *dict.fromkeys(
        (case(no), case(yes)) for no, yes in _WORDS for case in (str, str.upper, str.title)
    ),
]
_FALSE, _TRUE = (", ".join(map(repr, dict.fromkeys(side))) for side in zip(*_BOOLEANS, strict=True))


class LooseField(Field):
    """Until there is a connection, it plans as if the column held what it declares."""

    strays = "{0} >= ''"
    """The condition on values of another kind. Text and blobs sort after every number."""

    @cached_property
    def survey(self) -> Survey | None:
        connection = self.connection()
        return connection and Survey(connection, self.relation, self.column)

    def compare(self, op: str, value: Any) -> Expression:
        if op not in ("eq", "ne"):
            return self.beyond(op, value)
        equal = self.among([value])
        return equal if op == "eq" else sa.not_(equal)

    def among(self, values: list[Any]) -> Expression:
        operands = [operand for value in values for operand in self.spellings(value)]
        stored = self._compared()
        return stored == operands[0] if len(operands) == 1 else stored.in_(operands)

    def beyond(self, op: str, value: Any) -> Expression:
        self._warn_of_collation()
        return super().compare(op, value)

    def sorted(self, converted: bool) -> Expression:
        self._warn_of_collation()
        return self._compared()

    def spellings(self, value: Any) -> list[Expression]:
        """The stored values that the caller may mean."""
        try:
            return [self._operand(value)]
        except ToolError:
            if isinstance(value, dict | list) or (
                self.survey and not self.survey.holds(self.strays)
            ):
                raise
            return [self.bind(each) for each in (value, *shown_alike(value))]

    def bind(self, value: Any) -> Expression:
        return self.engine.resumed(self.binds, self.column, value)

    def sql(self, template: str) -> Expression:
        return sa.literal_column(template.format(qualified(self.relation, self.column)))

    def warn(self, fact: str) -> None:
        name = "A hidden column" if self.column.hidden else self.column.name
        self.warnings.append(f"{name} {fact}")

    def examples_for_write(self) -> list[Any]:
        """A column without values is taken to be stored as another of its declared type is."""
        if not self.survey:
            return []
        if (own := self.survey.examples("{0} <> ''")) or self.column.kind in ("text", "unknown"):
            return own
        for relation in (self.relation, *self.catalog.values()):
            for column in () if relation.view else relation.columns:
                if column.type == self.column.type:
                    with suppress(sqlite3.OperationalError):
                        other = Survey(self.connection(), relation, column)
                        if found := other.examples("{0} <> ''"):
                            return found
        return []

    def _compared(self) -> Expression:
        # A stand-in for the collation would miss rows in its indexes, and damage them on a write.
        known = self.column.collation.lower() in _KNOWN_COLLATIONS
        return self.stored if known else self.stored.collate("binary")

    def _warn_of_collation(self) -> None:
        if self.column.collation.lower() not in _KNOWN_COLLATIONS:
            self.warn(
                f"is ordered by code point here, since only the file's own application has "
                f"the collation {self.column.collation}."
            )


class NumberField(LooseField):
    def spellings(self, value: Any) -> list[Expression]:
        if self.column.kind == "integer":
            self.strays = "typeof({0}) <> 'integer'"
        elif value in ("Infinity", "-Infinity"):
            return [self.bind(float(value))]
        return super().spellings(value)

    def beyond(self, op: str, value: Any) -> Expression:
        if self.column.identity:
            return super().beyond(op, value)
        fraction = self.column.kind == "integer" and type(value) in (float, Decimal)
        operand = self.bind(value) if fraction else self._operand(value)
        comparison = COMPARISONS[op](self.stored, operand)
        if not self.survey or not self.survey.holds(LooseField.strays):
            return comparison
        self.warn("also holds values that are not numbers. No range matches those.")
        return sa.and_(comparison, self.sql(IS_NUMBER))

    def parameter(self, value: Any, parameter: Column) -> Expression:
        if isinstance(value, Decimal) and isinstance(stored_number(value), str):
            self.warn(f"keeps 15 digits, so :{parameter.name} is rounded.")
        return super().parameter(value, parameter)


class BooleanField(LooseField):
    strays = f"{{0}} NOT IN ({_FALSE}, {_TRUE})"
    _TRUTH = f"CASE WHEN {{0}} IN ({_FALSE}) THEN 0 WHEN {{0}} IN ({_TRUE}) THEN 1 ELSE {{0}} END"

    def spellings(self, value: Any) -> list[Expression]:
        truth = _truth(value)
        if truth is None or not self.survey:
            return super().spellings(value if truth is None else truth)
        return [sa.literal_column(_TRUE if truth else _FALSE), self.bind(truth)]

    def beyond(self, op: str, value: Any) -> Expression:
        truth = _truth(value)
        operand = self._operand(value if truth is None else truth)
        return COMPARISONS[op](self.sql(self._TRUTH), operand)

    def needs_conversion(self) -> bool:
        return bool(self.survey and self.survey.holds("{0} NOT IN (0, 1)"))

    def sorted(self, converted: bool) -> Expression:
        return self.sql(self._TRUTH) if converted else self.stored

    def assigned(self, given: Any) -> Expression:
        if (truth := _truth(given)) is None:
            return super().assigned(given)
        return self.bind(spelt_boolean(self, truth))

    def parameter(self, value: Any, parameter: Column) -> Expression:
        if parameter.kind != "boolean" or value is None:
            return super().parameter(value, parameter)
        return self.binds.add(parameter.name, spelt_boolean(self, value))


def spelt_boolean(field: LooseField, truth: bool) -> Any:
    examples = [each for each in field.examples_for_write() if _truth(each) is not None]
    if not examples:
        return truth
    pairs = [pair for pair in _BOOLEANS if set(examples) <= set(pair)]
    if not pairs:
        field.warn("spells true and false in several ways. Only the newest row's way was used.")
        pairs = [pair for pair in _BOOLEANS if examples[0] in pair]
    return pairs[0][truth] if pairs else truth


def _truth(value: Any) -> bool | None:
    word = str(value).lower()
    return next(
        (word == pair[1] for pair in (*_WORDS, ("0", "1"), ("0", "-1")) if word in pair), None
    )


def shown_alike(value: Any) -> list[Any]:
    """What else a result shows as this text: a blob, a large integer, text that is not UTF-8."""
    if not isinstance(value, str) or not value:
        return []
    alike: list[Any] = []
    with suppress(ValueError):
        if base64.b64encode(blob := base64.b64decode(value, validate=True)).decode() == value:
            alike.append(blob)
    if re.fullmatch(r"-?[1-9][0-9]{15,18}", value) and MAX_SAFE_INTEGER < abs(int(value)) < 2**63:
        alike.append(int(value))
    if data := unescaped(value):
        alike.append(Undecoded(data))
    return alike


def unescaped(text: str) -> bytes | None:
    """The bytes behind text that is shown with escapes."""
    encoded = text.encode(errors="backslashreplace")
    data, count = _ESCAPE.subn(lambda match: bytes.fromhex(match[1].decode()), encoded)
    return data if count and Undecoded(data) == text else None


def stored_number(number: Decimal) -> int | float | str:
    """Text if SQLite has no such number."""
    if number == int(number) and abs(number) < 2**63:
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else number_text(number)
