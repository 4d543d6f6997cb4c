"""Leaves out what the saved schema says that the account may not do."""

from dataclasses import replace

from ...model import Operation, Skipped
from ...runtime.contract.backends.sql import Column, Relation
from .ddl.grants import Grants
from .schema import Schema

_PRIVILEGES = {"create": "INSERT", "update": "UPDATE", "delete": "DELETE"}


def is_granted(grants: Grants | None, privilege: str, column: Column) -> bool:
    if grants is None:
        return True
    names = grants.get(privilege, frozenset())
    return names is None or column.name in names


def hide_unreadable(schema: Schema) -> dict[str, Skipped]:
    """Gives the tables that cannot be read at all.

    Unlike `hide`, this does not reach a view: an account is often granted one in a table's place.
    """
    unreadable = {}
    for key, grants in schema.grants.items():
        table = schema.catalog[key]
        denied = [column for column in table.columns if not is_granted(grants, "SELECT", column)]
        for column in denied:
            column.hidden = True
        if any(column.name in table.key for column in denied):
            table.key = ()  # Paging sorts by the key, even a hidden one.
        if denied and not table.visible:
            unreadable[key] = Skipped(key, "the account may not read it")
    return unreadable


def granted_operations(
    operations: list[Operation], table: Relation, grants: Grants | None
) -> list[Operation]:
    if grants is None:
        return operations
    return [kept for each in operations if (kept := _granted(each, table, grants))]


def _granted(operation: Operation, table: Relation, grants: Grants) -> Operation | None:
    privilege = _PRIVILEGES.get(operation.key.rpartition(".")[2])
    if privilege is None or privilege == "DELETE":
        return operation if privilege is None or privilege in grants else None
    properties = operation.schema["properties"]
    is_update = privilege == "UPDATE"
    written = [c for c in table.visible if not (is_update and c.name in table.key)]
    offered = [column for column in written if column.name in properties and not column.computed]
    denied = {column.name for column in offered if not is_granted(grants, privilege, column)}
    if len(denied) == len(offered) or denied & set(operation.schema["required"]):
        return None
    needed = (c for c in table.columns if not (c.nullable or c.has_default or c.identity))
    if not is_update and not all(c.computed or is_granted(grants, "SELECT", c) for c in needed):
        return None  # It is hidden, so no call could give it.
    kept = {name: schema for name, schema in properties.items() if name not in denied}
    return replace(operation, schema=operation.schema | {"properties": kept})
