"""A source as the roles that grant one call see it. Planners get only this, never the roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ...common.errors import ToolError
from ...common.sql.values import checked
from ...contract.backends.sql import Catalog, Column, QueryBinding
from ...contract.requests import Table
from ...contract.sources import RoleLimits, TableLimit
from .plans import Context

_NO_LIMIT = TableLimit()


@dataclass(frozen=True)
class RoleView:
    catalog: Catalog
    rows: dict[str, list[TableLimit]]
    """For each table whose rows all those roles limit, their limits. The rows add up."""
    limits: Sequence[RoleLimits]

    def binding(self, operation: str, binding: QueryBinding) -> QueryBinding:
        hidden = {name for each in self.limits for name in each.hidden_results.get(operation, ())}
        if not hidden:
            return binding
        steps = [replace(step, columns=_hiding(step.columns, hidden)) for step in binding.steps]
        return replace(binding, columns=_hiding(binding.columns, hidden), steps=steps)


def role_view(catalog: Catalog, roles: Sequence[RoleLimits | None], spans_tables: bool) -> RoleView:
    """None stands for a role without `tables`. `spans_tables` is for a tool of no one table."""
    limits = [role for role in roles if role]
    if not limits:
        return RoleView(catalog, {}, limits)
    listed = [set(role.listed) if role and spans_tables else None for role in roles]
    seen: Catalog = {}
    rows = {}
    for key, table in catalog.items():
        if hidden := {name for role in limits for name in role.tables.get(key, _NO_LIMIT).hide}:
            table = replace(table, columns=_hiding(table.columns, hidden))
        reaching = [
            role.tables.get(key, _NO_LIMIT) if role else _NO_LIMIT
            for role, own in zip(roles, listed, strict=True)
            if own is None or key in own
        ]
        if not (reaching and table.visible):
            table = replace(table, described=False, queryable=False)
        if reaching and all(limit.where for limit in reaching):
            rows[key] = [
                limit
                for index, limit in enumerate(reaching)
                if all(limit.where != earlier.where for earlier in reaching[:index])
            ]
        seen[key] = table
    return RoleView(seen, rows, limits)


def check_given_values(request: Table, context: Context) -> None:
    """A planner puts a filter's fixed value in place of the caller's, so the two must agree.

    The source's own fixed columns are no arguments. A role's are, since other roles need them.
    """
    if request.verb in ("list", "count"):
        return
    table, given = context.catalog[request.table], request.arguments
    conditions, _ = context.rows_of(request.table)
    fixed = [(column, value) for column, op, value in conditions if op == "eq"]
    by_key = request.verb != "create"
    for column, value in fixed:
        if column.name not in given or _is_same(given[column.name], value, column):
            continue
        if by_key and column.name in table.key:
            raise ToolError("not_found", f"{request.table} has no row with that key.")
        message = f"With that {column.name}, the row would lie outside this caller's rows."
        raise ToolError("forbidden", f"{message} Nothing changed.")
    if by_key and not {*given, *(column.name for column, _ in fixed)}.issuperset(table.key):
        message = f"This caller's roles hide a part of the key of {request.table}."
        raise ToolError("forbidden", f"{message} Tell the user; do not try again.")


def _is_same(given: Any, fixed: Any, column: Column) -> bool:
    try:
        return bool(checked(given, column) == checked(fixed, column))
    except ToolError:
        return False


def _hiding(columns: list[Column], names: set[str]) -> list[Column]:
    return [replace(column, hidden=True) if column.name in names else column for column in columns]
