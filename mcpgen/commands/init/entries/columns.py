"""`tables.T.columns`, from comments, foreign keys and check constraints."""

from typing import Any

from ....runtime.contract.backends.sql import Column, Dialect
from ....sources.sql.grants import hide_unreadable
from ....sources.sql.schema import Schema
from .checks import Allowed, allowed_by
from .comment_codes import comment_codes


def table_entries(schema: Schema, dialect: Dialect) -> dict[str, Any]:
    hide_unreadable(schema)
    tables = {}
    for key, table in schema.catalog.items():
        allowed = allowed_by(schema.checks.get(key, ()), table, dialect)
        columns = {
            column.name: entry
            for column in table.visible
            if (entry := _entry(column, allowed.get(column.name, Allowed()), schema))
        }
        if columns:
            tables[key] = {"columns": columns}
    return tables


def _entry(column: Column, allowed: Allowed, schema: Schema) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    description = column.comment.strip()
    members = allowed.values or list(column.values)
    coded = comment_codes(description)
    if coded and all(_can_hold(column, code, members) for code in coded.codes):
        description = coded.description
        entry["values"] = dict.fromkeys(members, "") | coded.codes
    elif allowed.values:
        entry["values"] = allowed.values
    if allowed.bounds:
        bounds = " and ".join(dict.fromkeys(allowed.bounds))
        sentence = f"{bounds[0].upper()}{bounds[1:]}."
        description = f"{description.rstrip('.。')}. {sentence}" if description else sentence
    if description or column.comment.strip():
        entry = {"description": description, **entry}
    if column.references:
        key, name = column.references
        if (target := schema.catalog[key].find(name)) and not target.hidden:
            entry["references"] = f"{key}.{name}"
    return entry


def _can_hold(column: Column, code: str, members: list[str]) -> bool:
    if members:
        return code in members
    if column.kind in ("integer", "decimal", "boolean"):
        return code.removeprefix("-").isdigit()
    return column.kind in ("text", "unknown") and len(code) <= (column.length or len(code))
