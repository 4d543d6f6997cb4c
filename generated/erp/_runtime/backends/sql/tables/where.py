"""The caller's `where` or `expect`, as conditions on the columns that it may filter by."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import conditions_of, invalid
from ....contract.backends.sql import ANY_OF, Column
from ..expressions.fields import COMPARISONS
from ..statements import Expression
from .access import TableAccess

_MAX_ALTERNATIVES = 100
_MAX_DEPTH = 5


def where_conditions(access: TableAccess, where: Mapping[str, Any] | None) -> list[Expression]:
    """Without the overlay's own."""
    return _Where(access).all_of(where or {}, 0)


class _Where:
    """The listed schema checks only the outermost names, so all else is checked here."""

    def __init__(self, access: TableAccess) -> None:
        self._access = access
        self._filterable = [column for column in access.relation.columns if column.filterable]
        self._has_any_of = all(column.name != ANY_OF for column in self._filterable)
        self._alternatives = 0
        self._looked_up: set[str] = set()

    def all_of(self, where: Mapping[str, Any], depth: int) -> list[Expression]:
        conditions = []
        for name, condition in where.items():
            if name == ANY_OF and self._has_any_of:
                conditions.append(self._any_of(condition, depth + 1))
            else:
                column = self._access.column(name, self._filterable, "filter by")
                conditions += [self._one(column, *each) for each in conditions_of(condition)]
        return conditions

    def _any_of(self, alternatives: Any, depth: int) -> Expression:
        listed = alternatives if isinstance(alternatives, list) else []
        if not listed or not all(isinstance(each, dict) for each in listed):
            raise invalid(f"{ANY_OF} takes a list of one or more objects, each like `where`.")
        self._alternatives += len(listed)
        if self._alternatives > _MAX_ALTERNATIVES or depth > _MAX_DEPTH:
            most = f"{_MAX_ALTERNATIVES} alternatives in all, {_MAX_DEPTH} levels deep"
            raise invalid(f"{ANY_OF} takes at most {most}. Use `in` for a column's values.")
        return sa.or_(*(sa.and_(sa.true(), *self.all_of(each, depth)) for each in listed))

    def _one(self, column: Column, op: str, operand: Any) -> Expression:
        access = self._access
        if column.masked:
            # Several guesses in one call would find a value by halving.
            if op != "eq" or isinstance(operand, dict) or column.name in self._looked_up:
                message = f"{column.name} is masked, so it only matches exactly, and one value."
                raise ToolError("forbidden", message)
            self._looked_up.add(column.name)
        elif isinstance(operand, dict) and "column" in operand:
            return self._with_column(column, op, operand)
        elif op in ("eq", "ne", "in", "not_in"):
            respelt = access.field(column).respelt
            operand = list(map(respelt, operand)) if isinstance(operand, list) else respelt(operand)
        return access.condition(column, op, operand)

    def _with_column(self, column: Column, op: str, operand: dict[str, Any]) -> Expression:
        access, name = self._access, operand["column"]
        if op not in COMPARISONS or len(operand) > 1 or not isinstance(name, str):
            form = f'{{op: {{"column": name}}}}, with {" ".join(COMPARISONS)}'
            raise invalid(f"To compare {column.name} with another column, write {form}.")
        sortable = [each for each in self._filterable if each.sortable]
        own, other = (access.column(each, sortable, "compare") for each in (column.name, name))
        return access.field(own).compare_with(op, access.field(other))
