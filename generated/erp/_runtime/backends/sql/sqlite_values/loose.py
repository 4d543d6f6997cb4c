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
from ....common.sql.values import Undecoded, checked, invalid
from ....common.values import MAX_SAFE_INTEGER
from ....contract.backends.sql import Column
from ..expressions.fields import COMPARISONS, Addends, Comparable, Field
from ..expressions.syntax import Computed
from ..statements import Expression
from .functions import exact_sum, stored_number
from .survey import IS_FILLED, IS_NUMBER, IS_TEXT, Survey, qualified

_KNOWN_COLLATIONS = ("", "binary", "nocase", "rtrim")
_ESCAPE = re.compile(rb"\\x\{([89a-f][0-9a-f])\}")


class LooseField(Field):
    """Until there is a connection, it plans as if the column held what it declares."""

    @property
    def other_kinds(self) -> str:
        """The condition on values that are not of the column's kind."""
        return IS_TEXT

    @cached_property
    def survey(self) -> Survey | None:
        connection = self.connection()
        return connection and Survey(connection, self.relation, self.column)

    def compare(self, op: str, value: Any) -> Expression:
        if op not in ("eq", "ne"):
            return self.in_range(op, value)
        equal = self.among([value])
        return equal if op == "eq" else sa.not_(equal)

    def among(self, values: list[Any]) -> Expression:
        operands = [operand for value in values for operand in self.spellings(value)]
        stored = self._compared()
        return stored == operands[0] if len(operands) == 1 else stored.in_(operands)

    def in_range(self, op: str, value: Any) -> Expression:
        self._warn_of_collation()
        return super().compare(op, value)

    def sorted(self, converted: bool) -> Expression:
        self._warn_of_collation()
        return self._compared()

    def grouped(self, null_as_empty: bool) -> tuple[Expression, Computed]:
        key, shown = super().grouped(null_as_empty)
        return key, shown._replace(order=self.sorted(True)) if self.needs_conversion() else shown

    def extreme(self, function: str) -> Computed:
        self._warn_of_collation()
        return super().extreme(function)

    def extreme_by(self, function: str, key: Expression) -> Computed:
        """The stored value at the extreme of `key`. Rows in which that is NULL are left out."""
        value = sa.case((key.is_not(None), self.stored))
        return Computed(sa.Function(f"value_at_{function}", key, value), sa.Function(function, key))

    def numbers(self) -> Expression:
        """NULL in place of any other value, which SQLite would take for zero or the greatest."""
        if self.column.identity or not self.holds(IS_TEXT):
            return self.stored
        self.warn("also holds values that are not numbers. Those are left out.")
        return self.sql(f"CASE WHEN {IS_NUMBER} THEN {{0}} END")

    def spellings(self, value: Any) -> list[Expression]:
        """The stored values that the caller may mean."""
        try:
            return [self._operand(value)]
        except ToolError:
            if isinstance(value, dict | list) or (self.survey and not self.holds(self.other_kinds)):
                raise
            return [self.bind(each) for each in (value, *shown_alike(value))]

    def holds(self, condition: str) -> bool:
        return bool(self.survey and self.survey.holds(condition))

    def examples(self) -> list[Any]:
        return self.survey.examples(IS_FILLED) if self.survey else []

    def bind(self, value: Any) -> Expression:
        return self.engine.resumed(self.binds, self.column, value)

    def sql(self, template: str) -> Expression:
        return sa.literal_column(template.format(qualified(self.relation, self.column)))

    def warn(self, fact: str) -> None:
        name = "A hidden column" if self.column.hidden else self.column.name
        self.warnings.append(f"{name} {fact}")

    def examples_for_write(self) -> list[Any]:
        """A column without values is taken to be stored as another of its declared type is."""
        if (own := self.examples()) or not self.survey or self.column.kind in ("text", "unknown"):
            return own
        for relation in (self.relation, *self.catalog.values()):
            for column in () if relation.view else relation.columns:
                if column.type == self.column.type:
                    with suppress(sqlite3.OperationalError):
                        other = Survey(self.connection(), relation, column)
                        if found := other.examples(IS_FILLED):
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
    @property
    def other_kinds(self) -> str:
        return "typeof({0}) <> 'integer'" if self.column.kind == "integer" else IS_TEXT

    def spellings(self, value: Any) -> list[Expression]:
        if self.column.kind != "integer" and value in ("Infinity", "-Infinity"):
            return [self.bind(float(value))]
        return super().spellings(value)

    def in_range(self, op: str, value: Any) -> Expression:
        if self.column.identity:
            return super().in_range(op, value)
        fraction = self.column.kind == "integer" and type(value) in (float, Decimal)
        operand = self.bind(value) if fraction else self._operand(value)
        comparison = COMPARISONS[op](self.stored, operand)
        if not self.holds(IS_TEXT):
            return comparison
        self.warn("also holds values that are not numbers. No range matches those.")
        return sa.and_(comparison, self.sql(IS_NUMBER))

    def comparable(self) -> Comparable:
        return Comparable(self.numbers(), "decimal")

    def addends(self) -> Addends:
        return Addends(self.numbers(), self.column.kind)

    def extreme(self, function: str) -> Computed:
        extreme: Expression = sa.Function(function, self.numbers())
        return Computed(extreme, extreme)

    def increased(self, amount: Any) -> Expression:
        if self.column.kind != "decimal":
            return super().increased(amount)
        return sa.func.decimal_add(self.stored, self.assigned(amount))

    def check_increase(self, present: Any, amount: Any) -> None:
        super().check_increase(present, amount)
        name, kind = self.column.name, self.column.kind
        if type(present) not in (int, float) or not Decimal(present).is_finite():
            raise invalid(f"{name} holds no number in this row. Give a value.")
        total = exact_sum(present, checked(amount, self.column))
        overflows = kind == "integer" and abs(total) >= 2**63
        if overflows or (kind == "decimal" and isinstance(stored_number(total), str)):
            raise invalid(f"SQLite cannot keep all the digits of the sum in {name}. Give a value.")

    def parameter(self, value: Any, parameter: Column) -> Expression:
        if isinstance(value, Decimal) and isinstance(stored_number(value), str):
            self.warn(f"keeps 15 digits, so :{parameter.name} is rounded.")
        return super().parameter(value, parameter)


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
