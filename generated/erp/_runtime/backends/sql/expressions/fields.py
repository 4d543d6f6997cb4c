"""One column in one call: how it is compared, sorted, grouped and written."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import TEMPORAL, as_single, checked, invalid
from ....contract.backends.sql import NUMBERS, Catalog, Column, Kind, Relation
from ..statements import Binds, Expression
from .rounding import refuse_loss, rounding_warning
from .syntax import Computed, Syntax

COMPARISONS: dict[str, Callable[[Expression, Expression], Expression]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_FAMILIES: dict[Kind, Kind] = {
    **dict.fromkeys(NUMBERS, "decimal"),
    "date": "zoned",
    "datetime": "zoned",
}


class Comparable(NamedTuple):
    values: Expression
    family: Kind
    """One kind stands for all numbers, and one for all dates. `unknown` goes with any."""


class Addends(NamedTuple):
    values: Expression
    """NULL where a row holds no number."""
    kind: Kind


@dataclass(kw_only=True)
class Field:
    """Values come as the caller gave them, and are never null unless a method says so."""

    column: Column
    stored: Expression
    relation: Relation
    catalog: Catalog
    engine: Syntax
    binds: Binds
    warnings: list[str]
    connection: Callable[[], Any]
    """`Context.ask_for_connection`."""

    def compare(self, op: str, value: Any) -> Expression:
        return COMPARISONS[op](self._compared(), self._operand(value))

    def compare_with(self, op: str, other: "Field") -> Expression:
        own, others = self.comparable(), other.comparable()
        if own.family == others.family or "unknown" in (own.family, others.family):
            return COMPARISONS[op](own.values, others.values)
        if self.column.kind == other.column.kind == "text":
            return COMPARISONS[op](self._compared(), other._compared())
        names = f"{self.column.name} and {other.column.name}"
        raise invalid(f"{names} hold different kinds of value, so they cannot be compared.")

    def comparable(self) -> Comparable:
        kind = self.column.kind
        return Comparable(self._compared(), _FAMILIES.get(kind, kind))

    def among(self, values: list[Any]) -> Expression:
        return self._compared().in_([self._operand(value) for value in values])

    def respelt(self, value: Any) -> Any:
        """A value that the model searches for, as the column would hold it. It may be null."""
        return value

    def contains(self, text: str, at_start: bool) -> Expression:
        escaped = re.sub(self.engine.like_specials, r"/\g<0>", text)
        pattern = self.binds.add(self.column.name, f"{escaped}%" if at_start else f"%{escaped}%")
        stored = sa.func.lower(self.engine.as_text(self.stored, self.column))
        return stored.like(sa.func.lower(pattern), escape="/")

    def assigned(self, given: Any) -> Expression:
        """The value of a write, which may be null."""
        value = checked(given, self.column)
        refuse_loss(value, self.column)
        if warning := rounding_warning(given, self.column):
            self.warnings.append(warning)
        return self.engine.assigned(self.binds, self.column, value)

    def increased(self, amount: Any) -> Expression:
        return self.stored.op("+")(self.assigned(amount))

    def check_increase(self, present: Any, amount: Any) -> None:
        """`present` is the driver's value, from the locked row."""
        if present is None:
            raise invalid(f"{self.column.name} is null, so nothing can be added. Give a value.")

    def parameter(self, value: Any, parameter: Column) -> Expression:
        """A named query's checked value, where the SQL compares it with the column or stores it."""
        return self.engine.bound(self.binds, parameter, value)

    def needs_conversion(self) -> bool:
        """Whether the stored values sort in another order than what they stand for."""
        return False

    def sorted(self, converted: bool) -> Expression:
        return self.engine.sorted(self.stored, self.column)

    def grouped(self, null_as_empty: bool) -> tuple[Expression, Computed]:
        """What to group by, and the value that stands for each group."""
        column, engine = self.column, self.engine
        key = self._compared()
        is_free_text = column.kind == "text" and not column.values
        if null_as_empty and is_free_text and not engine.empty_text_is_null:
            key = sa.func.nullif(key, sa.literal_column("''"))
        return key, Computed(engine.selected(key, column), engine.sorted(key, column))

    def period(self, length: int) -> Expression:
        if self.column.kind not in TEMPORAL:
            raise self._unfit("Only dates group by a period")
        return self.engine.period(self.stored, length)

    def extreme(self, function: str) -> Computed:
        """`function` is min or max."""
        if self.column.kind in ("boolean", "uuid", "binary"):
            raise self._unfit(f"`{function}` works on numbers, text and times")
        extreme: Expression = sa.Function(function, self._compared())
        return Computed(self.engine.selected(extreme, self.column), extreme)

    def addends(self) -> Addends:
        if self.column.kind not in (*NUMBERS, "unknown"):
            raise self._unfit("`sum` and `avg` work on numbers")
        return Addends(self.stored, self.column.kind)

    def _unfit(self, rule: str) -> ToolError:
        return invalid(f"{rule}, and {self.column.name} is {self.column.type or 'untyped'}.")

    def _compared(self) -> Expression:
        return self.engine.compared(self.stored, self.column)

    def _operand(self, given: Any) -> Expression:
        column, value = self.column, checked(given, self.column)
        if column.kind == "datetime" and (warning := rounding_warning(given, column)):
            self.warnings.append(warning)
        if column.single and column.kind == "float":
            value = as_single(value)  # The column is widened, and its 0.1 is not a double's 0.1.
        return self.engine.operand(self.binds, column, value)
