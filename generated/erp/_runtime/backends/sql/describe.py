"""The `describe_tables` tool. It answers from the catalog, without a connection."""

from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from ...common.errors import ToolError
from ...contract.backends.sql import Catalog, Column, Relation, spelling
from ...contract.requests import Arguments
from ...model.reply import Reply

_MAX_NAMED = 5


def describe_tables(catalog: Catalog, arguments: Arguments) -> Reply:
    tables = {key: table for key, table in catalog.items() if table.described}
    if not arguments.get("tables"):
        return Reply([_heading(key, table) for key, table in tables.items()])
    found = {pattern: _matching(pattern, tables) for pattern in arguments["tables"]}
    unknown = [pattern for pattern, keys in found.items() if not keys]
    advice = tuple(_unknown(pattern, tables) for pattern in unknown[:_MAX_NAMED])
    if len(unknown) == len(found):
        raise ToolError("not_found", " ".join(advice))
    keys = dict.fromkeys(key for keys in found.values() for key in keys)
    return Reply([_details(key, tables) for key in keys], warnings=advice)


def _matching(pattern: str, tables: Catalog) -> list[str]:
    if key := spelling(pattern, tables):
        return [key]
    return [
        key
        for key, table in tables.items()
        for name in (key, f"{table.schema}.{table.name}" if table.schema else key)
        if fnmatchcase(name.casefold(), pattern.casefold())
    ]


def _unknown(pattern: str, tables: Catalog) -> str:
    alike = get_close_matches(pattern, tables, _MAX_NAMED, cutoff=0)
    rest = " Omit `tables` to list all." if len(tables) > len(alike) else ""
    return f"No table matches {pattern!r}. The closest are: {', '.join(alike)}.{rest}"


def _heading(key: str, table: Relation) -> dict[str, Any]:
    return _stated(table=key, schema=table.schema, view=table.view, comment=table.comment)


def _details(key: str, tables: Catalog) -> dict[str, Any]:
    table = tables[key]
    shows_key = not any(column.hidden for column in table.key_columns)
    columns = [_column(column, tables) for column in table.visible]
    return _heading(key, table) | _stated(key=shows_key and list(table.key), columns=columns)


def _column(column: Column, tables: Catalog) -> dict[str, Any]:
    key, name = column.references or ("", "")
    target = tables[key].find(name) if key in tables else None
    return _stated(
        name=column.name,
        type=column.type,
        values=list(column.values),
        codes=column.codes if any(column.codes.values()) else list(column.codes),
        not_null=not column.nullable,
        generated=column.identity or column.computed,
        references=target and not target.hidden and f"{key}.{name}",
        masked=column.masked,
        comment=column.comment,
    )


def _stated(**facts: Any) -> dict[str, Any]:
    return {name: fact for name, fact in facts.items() if fact}
