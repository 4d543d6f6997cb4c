"""Changes to the rows and columns that a database source shows."""

from collections.abc import Iterator
from typing import Any

from ...changes.change import BuiltSource, Change, is_identical
from ...changes.fields import Judges, field_changes, skipped
from ...changes.limit_changes import limit
from ...folder import read_generated
from ...runtime.contract.backends.sql import TABLES_FILE, Column, Relation
from ...runtime.contract.sources import RoleLimits, SqlSource

SQL_OPTIONS: Judges = {
    "max_rows": limit,
    "max_examined_rows": limit,
    "filters": skipped,
    "roles": skipped,
}


def table_changes(old: BuiltSource, new: BuiltSource) -> Iterator[Change]:
    if not (isinstance(old.settings, SqlSource) and isinstance(new.settings, SqlSource)):
        return
    before, after = old.settings.spec, new.settings.spec
    yield from field_changes(new.name, before, after, SQL_OPTIONS)
    yield from _role_changes(old, new, before.roles, after.roles)
    tables, new_tables = _tables(old), _tables(new)
    for key in tables.keys() & new_tables.keys():
        subject = f"{new.name}.{key}"
        yield from _column_changes(subject, tables[key], new_tables[key])
        yield from _filter_changes(subject, before.filters.get(key, {}), after.filters.get(key, {}))


def _role_changes(
    old: BuiltSource, new: BuiltSource, before: dict[str, RoleLimits], after: dict[str, RoleLimits]
) -> Iterator[Change]:
    """A role that has no tool of the source on one side is reported tool by tool."""
    one, other = ({role for tool in each.tools for role in tool.roles or ()} for each in (old, new))
    for role in sorted(one & other):
        for kind, verb, held, lost in (
            ("roles-widened", "is no longer", before.get(role), after.get(role)),
            ("roles-narrowed", "is now", after.get(role), before.get(role)),
        ):
            kept = list(_limits(lost))
            for words, facts in _limits(held):
                if not any(is_identical(facts, each) for _, each in kept):
                    yield Change(kind, new.name, f"the role {role} {verb} {words}", [role, facts])


def _limits(role: RoleLimits | None) -> Iterator[tuple[str, list[Any]]]:
    """Each in words, which show no value, and as facts."""
    if role is None:
        return
    yield "kept to the tables that it may list", []
    for key, table in role.tables.items():
        for condition in table.where:
            yield f"kept to some rows of {key} by {condition[0]}", [key, *condition]
        for column in table.hide:
            yield f"kept from {key}.{column}", [key, column]


def _tables(source: BuiltSource) -> dict[str, Relation]:
    return read_generated(source.folder / TABLES_FILE, dict[str, Relation])


def _column_changes(subject: str, table: Relation, new_table: Relation) -> Iterator[Change]:
    old, new = ({column.name: column for column in each.columns} for each in (table, new_table))
    is_offered = table.described and new_table.described
    for name in old | new:
        before, after = old.get(name), new.get(name)
        was_visible, is_visible = (each and not each.hidden for each in (before, after))
        if before and after and is_visible:
            if not was_visible:
                yield Change("column-exposed", subject, f"{name} is no longer hidden", name)
            elif after.masked and after.lookup and before.masked and not before.lookup:
                message = f"the masked column {name} can now be matched"
                yield Change("column-exposed", subject, message, [name, "lookup"])
            if is_offered and was_visible:
                yield from _type_changes(subject, before, after)
        elif is_offered and was_visible:
            message = f"{name} is {'now hidden' if after else 'gone'}"
            yield Change("column-removed", subject, message, name)
        elif is_offered and is_visible:
            yield Change("column-added", subject, f"results now hold {name}", name)


def _type_changes(subject: str, old: Column, new: Column) -> Iterator[Change]:
    if old.type and new.type and old.type != new.type:
        rounds = new.scale is not None and (old.scale is None or new.scale < old.scale)
        kind = "result-changed" if rounds or old.kind != new.kind else "setting-changed"
        message = f"{new.name} was {old.type}, is {new.type}"
        yield Change(kind, subject, message, [new.name, old.type, new.type])


def _filter_changes(subject: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Change]:
    for column in old | new:
        if column not in old:
            yield Change("setting-changed", subject, f"rows are now filtered by {column}", column)
        elif column not in new or not is_identical(old[column], new[column]):
            message = f"the row filter on {column} {'changed' if column in new else 'is gone'}"
            yield Change("filter-changed", subject, message, [column, old[column], new.get(column)])
