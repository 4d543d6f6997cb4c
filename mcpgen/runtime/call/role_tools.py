"""What `tables` in a role means above the backend: tools' schemas, and what is stored."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from ..common.consent_arguments import with_consent_arguments
from ..common.errors import ToolError
from ..common.listed_schema import list_schema
from ..contract.base import Schema
from ..contract.details import Rules
from ..contract.settings import Settings
from ..contract.sources import RoleLimits, SqlSource
from ..model.caller import Caller
from ..model.tool import Tool

_ARGUMENTS_LINE = "Arguments: "


class RoleTools:
    def __init__(self, settings: Settings) -> None:
        self._limits = {
            name: source.spec.roles
            for name, source in settings.sources.items()
            if isinstance(source, SqlSource) and source.spec.roles
        }
        self._digests: dict[str, bytes] = {}
        self._attributes: dict[str, list[str]] = {}
        self._narrowed: dict[tuple[str, frozenset[str]], Tool] = {}
        for role in {role for roles in self._limits.values() for role in roles}:
            limits = [roles[role] for roles in self._limits.values()]
            stated = msgspec.json.encode([settings.roles[role], limits])
            self._digests[role] = hashlib.sha256(stated).digest()
            self._attributes[role] = list(_caller_attributes(msgspec.to_builtins(limits)))

    def seen_by(self, tool: Tool, roles: frozenset[str]) -> Tool:
        """The tool without a word of what these roles hide. Arguments are checked against it."""
        if roles.isdisjoint(self._limits.get(tool.source, ())):
            return tool
        if (tool.name, roles) not in self._narrowed:
            limits = [self._limits[tool.source].get(role) for role in roles]
            self._narrowed[tool.name, roles] = _narrowed(tool, limits)
        return self._narrowed[tool.name, roles]

    def lists(self, source: str, table: str, roles: frozenset[str]) -> bool:
        """Whether a tool that spans the tables reaches this one, when these roles grant it."""
        limits = self._limits.get(source, {})
        return not roles or any(r not in limits or table in limits[r].listed for r in roles)

    def limits_rows(self, tool: Tool, role: str) -> bool:
        limits = self._limits.get(tool.source, {}).get(role)
        limit = limits.tables.get(tool.entry.table or "") if limits else None
        return bool(limit and limit.where)

    def reach(self, caller: Caller) -> str:
        """Changes with the rows and columns within reach. Empty if no role limits them."""
        if caller.roles.isdisjoint(self._digests):
            return ""
        facts = [
            (role, self._digests.get(role), _values(caller, self._attributes.get(role, [])))
            for role in sorted(caller.roles)
        ]
        return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:32]


def _caller_attributes(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("caller"), str):
        yield value["caller"]
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _caller_attributes(item)


def _values(caller: Caller, paths: list[str]) -> list[Any]:
    values = []
    for path in paths:
        try:
            values.append(caller.attribute(path))
        except ToolError:
            values.append(None)
    return values


def _narrowed(tool: Tool, roles: list[RoleLimits | None]) -> Tool:
    entry = tool.entry
    limits = [role.tables.get(entry.table or "") if role else None for role in roles]
    hidden = {name for limit in limits if limit for name in limit.hide}
    fixed = [
        {name: value for name, op, value in limit.where if op == "eq"} if limit else {}
        for limit in limits
    ]
    if not (hidden or any(fixed) or entry.describes_tables):
        return tool
    implementation = tool.implementation
    if entry.describes_tables:  # Its example is a table's name.
        tables = implementation.schema["properties"].get("tables", {})
        hidden = set(tables.get("items", {}).get("examples", ()))
    rules, schema = tool.details.rules, implementation.schema
    hidden |= set(_aliases(hidden, rules))
    if entry.describes_tables or entry.operation.endswith((".list", ".count")):
        arguments = {name: _without(each, hidden) for name, each in schema["properties"].items()}
        schema = {**schema, "properties": arguments}
    else:
        filters = [limit and limit.where for limit in limits]
        has_one_filter = filters.count(filters[0]) == len(filters)
        filled = set(fixed[0]) if has_one_filter and entry.operation.endswith(".create") else set()
        schema = _without_columns(schema, hidden, filled.union(_aliases(filled, rules)))
    definitions = {
        name: _without(each, hidden) for name, each in implementation.definitions.items()
    }
    lines = entry.description.split("\n")
    entry = msgspec.structs.replace(
        entry,
        description="\n".join(line for line in lines if not line.startswith(_ARGUMENTS_LINE)),
        input_schema=with_consent_arguments(list_schema(schema, definitions).schema, entry.policy),
    )
    narrowed = replace(implementation, schema=schema, definitions=definitions)
    return Tool(entry, lambda: narrowed)


def _aliases(columns: set[str], rules: Rules) -> Iterator[str]:
    """What the model calls those columns, where the overlay or a host's rules rename them."""
    for name, rule in rules.items():
        if name in columns and rule.name:
            yield rule.name
        yield from _aliases(columns, rule.fields)


def _without_columns(schema: Schema, hidden: set[str], filled: set[str]) -> Schema:
    """For a tool whose arguments are columns. The server supplies those that are `filled`."""
    arguments = {
        # Only an argument such as `expect` has columns inside it.
        name: _without(each, hidden) if each.get("type") == "object" else each
        for name, each in schema["properties"].items()
        if name not in hidden
    }
    required = schema.get("required", [])
    kept = [name for name in required if name not in hidden | filled]
    narrowed = {**schema, "properties": arguments, "required": kept}
    if "minProperties" in schema:
        narrowed["minProperties"] -= len(required) - len(kept)
    return narrowed


def _without(schema: Any, hidden: set[str]) -> Any:
    """Columns are named as properties, in enumerations and in examples."""
    if isinstance(schema, list):
        return [_without(each, hidden) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept: Schema = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            kept[keyword] = {n: _without(s, hidden) for n, s in value.items() if n not in hidden}
        elif keyword in ("enum", "examples"):
            values = [each for each in value if not _names_any(each, hidden)]
            if values:
                kept[keyword] = values
            elif keyword == "enum":  # Without its last member, it allows nothing.
                kept["not"] = {}
        else:
            kept[keyword] = _without(value, hidden)
    return kept


def _names_any(value: Any, hidden: set[str]) -> bool:
    """Also as in `-total` and `placed:month`."""
    if isinstance(value, dict | list):
        return any(_names_any(each, hidden) for each in value)
    if not isinstance(value, str):
        return False
    return not hidden.isdisjoint((value, value.removeprefix("-"), value.rpartition(":")[0]))
