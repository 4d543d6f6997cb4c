"""Withdraws the arguments of table tools that would lead around the overlay's guards.

`params` and `select` act on one place in a call. Totals, `any_of`, `expect` and a comparison of
columns name a column elsewhere. An exact entry keeps such an argument by naming it in `params`.
"""

from collections.abc import Callable
from dataclasses import replace

from ...config import ToolConfig
from ...model import Operation, Source
from ...runtime.contract.backends.sql import (
    ANY_OF,
    BY_GROUP,
    EXPECT,
    TOTALS,
    TOTALS_ORDER,
    WHERE_FORMS,
)
from ...runtime.contract.base import Schema
from ..matching import MatchedOperation, Matcher, known_keys

_WORDING = {"description", "example"}
_NO_COLUMN_OPERAND: Schema = {"additionalProperties": {"not": {"type": "object"}}}


def within_guards(source: Source) -> Source:
    matcher = Matcher(source.config, known_keys(source.spec.operations))
    matched = {each.key: matcher.match(each) for each in source.spec.operations if each.table}
    selects = Matcher(source.config).selects
    operations = tuple(
        _guarded(matched[each.key], matched, selects) if each.table else each
        for each in source.spec.operations
    )
    return replace(source, spec=replace(source.spec, operations=operations))


def _guarded(
    own: MatchedOperation,
    matched: dict[str, MatchedOperation],
    selects: Callable[[Operation], bool],
) -> Operation:
    operation = own.operation
    verb, properties = operation.request.literals[1], dict(operation.schema["properties"])
    lister, counter = (matched.get(f"{operation.table}.{each}") for each in ("list", "count"))
    limits_where = any(_limits_where(each.config) for each in (lister, counter) if each)
    stated = {name for entry in own.entries if entry.exact for name in entry.config.params}
    withdrawn: set[str] = set()
    if verb in ("list", "count") and "where" in properties and _limits_where(own.config):
        properties["where"] = _plain_where(properties["where"], f"where.{ANY_OF}" in stated)
    if verb == "update" and properties.get(EXPECT, {}).get("type") == "object":
        withdrawn = {EXPECT} - stated if limits_where or own.config.select else set()
    if verb == "count":
        is_listed = lister and selects(lister.operation)
        is_open = lister and is_listed and not _guards_more(lister.config, own.config)
        if limits_where or own.config.select or not is_open:
            withdrawn = {*TOTALS} - stated
        # A glob's `limit` or `order_by` is meant for rows.
        withdrawn |= (own.config.params.keys() & TOTALS_ORDER) - stated
        if "group_by" in withdrawn:
            withdrawn |= {*TOTALS_ORDER} - stated
            operation = replace(operation, summary=operation.summary.replace(BY_GROUP, ""))
    kept = {name: each for name, each in properties.items() if name not in withdrawn}
    return replace(operation, schema={**operation.schema, "properties": kept})


def _limits_where(config: ToolConfig) -> bool:
    return any(
        name.casefold().startswith("where.") and param.model_fields_set - _WORDING
        for name, param in config.params.items()
    )


def _guards_more(lister: ToolConfig, counter: ToolConfig) -> bool:
    """Whether groups could show what `list` does not, or not as readily."""
    limits_arguments = any(
        param.model_fields_set - _WORDING - {"name", "default"} for param in lister.params.values()
    )
    needs_more = lister.risk not in (None, "read", counter.risk) or (
        lister.policy not in (None, "allow", counter.policy)
    )
    return bool(
        limits_arguments
        or needs_more
        or lister.select
        or {*lister.scopes} - {*counter.scopes}
        or {*lister.require} - {*counter.require}
    )


def _plain_where(where: Schema, keeps_any_of: bool) -> Schema:
    """No column is filtered as an array, so that one is `any_of` itself."""
    properties = {
        name: each if each["type"] == "array" else each | _NO_COLUMN_OPERAND
        for name, each in where["properties"].items()
        if keeps_any_of or each["type"] != "array"
    }
    return where | {"description": WHERE_FORMS, "properties": properties}
