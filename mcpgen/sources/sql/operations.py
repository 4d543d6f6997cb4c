"""The operations on a table, and the two that span all tables."""

from collections.abc import Mapping
from typing import Any

from ...model import Operation, RequestCode, RiskGuess
from ...runtime.common.sql.values import EXAMPLES, conditions_of
from ...runtime.contract.backends.sql import (
    ANY_OF,
    BY_GROUP,
    EXPECT,
    NUMBERS,
    WHERE_FORMS,
    Column,
    Kind,
    Relation,
)
from ...runtime.contract.base import Risk, Schema

_TYPES: dict[Kind, str | list[str]] = {
    "integer": "integer",
    "decimal": "number",
    "float": "number",
    "boolean": "boolean",
    "array": "array",
    "json": ["object", "array", "string", "number", "boolean"],
    "unknown": ["string", "number", "boolean"],
}
_VERBS: dict[str, tuple[Risk, str]] = {
    "list": ("read", "Lists rows of {}."),
    "get": ("read", "Gets one row of {} by its key."),
    "count": ("read", f"Counts rows of {{}}{BY_GROUP}."),
    "create": ("write", "Adds one row to {}."),
    "update": ("write", "Changes the given columns in one row of {}, found by its key."),
    "delete": ("danger", "Deletes one row of {} by its key."),
}
_STATEMENTS = {"create": "an INSERT", "update": "an UPDATE", "delete": "a DELETE"}
_WHERE = WHERE_FORMS + " {gt: {column: name}} compares columns."
_NAMES: Schema = {"type": "array", "items": {"type": "string"}}
_TOTALS: dict[str, Schema] = {
    "group_by": _NAMES | {"description": "Columns; a date as column:year, :month or :day."},
    **dict.fromkeys(("sum", "avg", "min", "max"), _NAMES | {"description": "Columns."}),
    "order_by": _NAMES
    | {"type": ["array", "string"], "description": "Such as -count or -sum_column."},
    "limit": {"type": "integer", "minimum": 1, "description": "The most groups."},
}
_ANY_OF: Schema = {"type": "array", "items": {"type": "object"}, "description": "OR of wheres."}
_EXPECT: Schema = {
    "type": "object",
    "description": "column: value or {op: value} that the row must still meet, or nothing changes.",
}


def object_schema(properties: Mapping[str, Schema], required: list[str]) -> Schema:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": required,
        "additionalProperties": False,
    }


def value_schema(kind: Kind, *also: str) -> Schema:
    own = _TYPES.get(kind, "string")
    types = [*([own] if isinstance(own, str) else own), *also]
    schema: Schema = {"type": types if len(types) > 1 else types[0]}
    if "array" in types:
        schema["items"] = {}
    if kind in EXAMPLES:
        schema["examples"] = [EXAMPLES[kind]]
    if kind == "binary":
        schema["contentEncoding"] = "base64"
    return schema


def table_operations(key: str, table: Relation, where: Mapping[str, Any] | None) -> list[Operation]:
    schemas = {"list": _list_schema(table), "count": _count_schema(table)}
    # Without a key, a written row cannot be checked against the filter afterwards.
    fixed = {
        name
        for name, condition in (where or {}).items()
        if not table.key or any(operator == "eq" for operator, _ in conditions_of(condition))
    }
    writable = [c for c in table.visible if not c.computed and c.name not in fixed]
    keys = [column for column in table.key_columns if column.name not in fixed]
    by_key = {
        column.name: {"description": f"The {column.name} of a row of {key}."}
        | _written(column, False)
        for column in keys
    }
    addressable = bool(table.key) and all(column.filterable for column in keys)
    if addressable:
        schemas["get"] = object_schema(by_key, list(by_key))
    if not table.view:
        values = {column.name: _written(column, column.nullable) for column in writable}
        needed = [c.name for c in writable if not (c.nullable or c.has_default or c.identity)]
        if values:
            schemas["create"] = object_schema(values, needed)
        if values and not needed:
            schemas["create"]["minProperties"] = 1
        changes = {c.name: _changed(c) for c in writable if c.name not in table.key}
        expect = {EXPECT: _EXPECT} if table.takes_expect else {}
        if addressable and changes:
            schemas["update"] = object_schema(by_key | changes | expect, list(by_key))
            schemas["update"]["minProperties"] = len(by_key) + 1
        if addressable:
            schemas["delete"] = schemas["get"]
    return [_operation(key, table, verb, schemas[verb]) for verb in _VERBS if verb in schemas]


def describe_operation(example: str) -> Operation:
    tables = {
        "type": "array",
        "items": {"type": "string", "examples": [example]},
        "description": "Table names or globs. Omit it to list the tables.",
    }
    return Operation(
        key="describe_tables",
        name="describe_tables",
        group="database",
        summary="Lists the tables, or gives the columns, types, keys and comments of some.",
        guess=RiskGuess("read", "it only reads the schema"),
        schema=object_schema({"tables": tables}, []),
        request=RequestCode("DescribeTables"),
    )


def _operation(key: str, table: Relation, verb: str, schema: Schema) -> Operation:
    risk, summary = _VERBS[verb]
    qualified = f"{table.schema}.{table.name}" if table.schema else key
    spellings = dict.fromkeys((qualified, key.upper(), key.lower()))
    return Operation(
        key=f"{key}.{verb}",
        aliases=tuple(f"{name}.{verb}" for name in spellings if name != key),
        name=f"{key} {verb}",
        group=key,
        summary=summary.format(f"the {'view' if table.view else 'table'} {key}"),
        description=table.comment,
        guess=RiskGuess(risk, f"it runs {_STATEMENTS.get(verb, 'a SELECT')}"),
        schema=schema,
        request=RequestCode("Table", (key, verb)),
        reply_fields={"count": ("count",), "delete": ("rows_affected",)}.get(
            verb, tuple(column.name for column in table.visible)
        ),
        table=key,
        opt_in=risk != "read",
    )


def _list_schema(table: Relation) -> Schema:
    properties = _where(table)
    names = [column.name for column in table.visible]
    properties["fields"] = {"type": "array", "items": {"type": "string", "enum": names}}
    if sortable := [column.name for column in table.columns if column.sortable]:
        properties["order_by"] = {
            "type": ["array", "string"],
            "items": {"type": "string"},
            "examples": [sortable[:1]],
            "description": "Columns; -column sorts descending.",
        }
    properties["limit"] = {"type": "integer", "minimum": 1, "description": "The most rows."}
    return object_schema(properties, [])


def _count_schema(table: Relation) -> Schema:
    can_group = any(column.sortable for column in table.columns)
    return object_schema(_where(table) | (_TOTALS if can_group else {}), [])


def _where(table: Relation) -> dict[str, Schema]:
    columns = {
        column.name: _column_schema(column, "object", "null")
        | ({"description": column.note} if column.note else {})
        for column in table.columns
        if column.filterable
    }
    properties = columns | {ANY_OF: columns.get(ANY_OF, _ANY_OF)}
    where = {"type": "object", "description": _WHERE, "properties": properties}
    return {"where": {**where, "additionalProperties": False}} if columns else {}


def _column_schema(column: Column, *also: str) -> Schema:
    own = _TYPES.get(column.kind, "string")
    others = [name for name in ("string", "number") if column.loose and name != own]
    return value_schema(column.kind, *others, *also)


def _changed(column: Column) -> Schema:
    schema = _written(column, column.nullable)
    is_code = column.references or column.codes or column.values
    if column.kind not in NUMBERS or column.masked or is_code:
        return schema
    types = _column_schema(column, *(["null"] if column.nullable else []), "object")["type"]
    return schema | {"type": types, "properties": {"add": {"type": _TYPES[column.kind]}}}


def _written(column: Column, nullable: bool) -> Schema:
    schema = _column_schema(column, *(["null"] if nullable else []))
    if column.values:
        schema["enum"] = [*column.values, *([None] if nullable else [])]
    elif column.length:
        schema["maxLength"] = column.length
    if text := column.note or column.comment:
        schema["description"] = text
    return schema
