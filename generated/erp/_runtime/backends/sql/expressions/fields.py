"""One column in one call: how it is compared, sorted and written."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from ....common.sql.values import as_single, checked
from ....contract.backends.sql import Catalog, Column, Relation
from ..statements import Binds, Expression
from .rounding import refuse_loss, rounding_warning
from .syntax import Syntax

COMPARISONS: dict[str, Callable[[Expression, Expression], Expression]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}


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

    def among(self, values: list[Any]) -> Expression:
        return self._compared().in_([self._operand(value) for value in values])

    def respelt(self, value: Any) -> Any:
        """A value that the model searches for, as the column would hold it. It may be null."""
        return value

    def contains(self, text: str) -> Expression:
        escaped = re.sub(self.engine.like_specials, r"/\g<0>", text)
        pattern = self.binds.add(self.column.name, f"%{escaped}%")
        stored = sa.func.lower(self.engine.as_text(self.stored, self.column))
        return stored.like(sa.func.lower(pattern), escape="/")

    def assigned(self, given: Any) -> Expression:
        """The value of a write, which may be null."""
        value = checked(given, self.column)
        refuse_loss(value, self.column)
        if warning := rounding_warning(given, self.column):
            self.warnings.append(warning)
        return self.engine.assigned(self.binds, self.column, value)

    def parameter(self, value: Any, parameter: Column) -> Expression:
        """A named query's checked value, where the SQL compares it with the column or stores it."""
        return self.engine.bound(self.binds, parameter, value)

    def needs_conversion(self) -> bool:
        """Whether the stored values sort in another order than what they stand for."""
        return False

    def sorted(self, converted: bool) -> Expression:
        return self.engine.sorted(self.stored, self.column)

    def _compared(self) -> Expression:
        return self.engine.compared(self.stored, self.column)

    def _operand(self, given: Any) -> Expression:
        column, value = self.column, checked(given, self.column)
        if column.kind == "datetime" and (warning := rounding_warning(given, column)):
            self.warnings.append(warning)
        if column.single and column.kind == "float":
            value = as_single(value)  # The column is widened, and its 0.1 is not a double's 0.1.
        return self.engine.operand(self.binds, column, value)
