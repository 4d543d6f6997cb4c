"""What an `update` sets, what it adds, and what it expects of the row."""

from typing import Any

from ....common.errors import ToolError
from ....common.sql.values import as_json, invalid
from ....contract.backends.sql import EXPECT, NUMBERS, Column
from ....contract.requests import Arguments
from ..statements import Expression
from .access import TableAccess
from .where import where_conditions


class Changes:
    def __init__(self, access: TableAccess, arguments: Arguments) -> None:
        self._access = access
        values = dict(arguments)
        expect = values.pop(EXPECT, None) if access.relation.takes_expect else None
        self.expected = where_conditions(access, expect)
        self.assignments: dict[Any, Expression] = {}
        self._amounts: list[tuple[Column, Any]] = []
        unchangeable = {*access.relation.key, *access.fixed_values}
        for name, given in values.items():
            if name not in unchangeable:
                column = access.column(name, access.relation.columns, "write")
                self.assignments[access[column]] = self._assigned(column, given)
        if not self.assignments:
            raise invalid("Give at least one column to change, besides the key.")

    @property
    def increased(self) -> list[Column]:
        return [column for column, _ in self._amounts]

    def check_increases(self, present: dict[str, Any]) -> None:
        """`present` holds the driver's values of the locked row."""
        masks_value = self._access.context.source.masks_value
        for column, amount in self._amounts:
            if masks_value and masks_value(as_json(present[column.name], column)):
                raise _masked(column)
            self._access.field(column).check_increase(present[column.name], amount)

    def conflict(self) -> ToolError:
        message = f"That row of {self._access.key} does not meet `{EXPECT}`."
        return ToolError("conflict", f"{message} Read it again before you decide what to do.")

    def _assigned(self, column: Column, given: Any) -> Expression:
        field = self._access.field(column)
        if not (isinstance(given, dict) and column.kind in NUMBERS):
            return field.assigned(given)
        if column.masked or column.hidden:
            raise _masked(column)
        if given.keys() != {"add"} or given["add"] is None:
            raise invalid(f'{column.name} takes a number, or {{"add": number}}.')
        self._amounts.append((column, given["add"]))
        return field.increased(given["add"])


def _masked(column: Column) -> ToolError:
    """The sum, or an error about it, would tell the value."""
    return ToolError("forbidden", f"{column.name} is masked, so nothing can be added to it.")
