"""Which roles grant each tool."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from ...config.guards import Role
from ...model import Source, Tool
from ...runtime.common.roles import roles_with


def granting_roles(tool: Tool, source: Source, roles: Mapping[str, Role]) -> tuple[str, ...]:
    limits, key = source.spec.settings.roles if source.spec.settings else {}, tool.operation.key
    return tuple(
        role
        for role in roles_with(tool.name, "read" if tool.is_raised else tool.risk, roles)
        if role not in limits
        or (
            key not in limits[role].never
            and (key not in limits[role].only_by_name or tool.name in roles[role].tools)
        )
    )


def with_listed_tables(source: Source, tools: Sequence[Tool], roles: Mapping[str, Role]) -> Source:
    """Roles grant tools by name, so this is known only once the tools are named."""
    options = source.spec.settings
    if not (options and options.roles):
        return source
    lists = list_tools(source, tools, roles)
    limits = {
        role: structs.replace(own, listed=tuple(key for key, by in lists.items() if role in by))
        for role, own in options.roles.items()
    }
    spec = replace(source.spec, settings=structs.replace(options, roles=limits))
    return replace(source, spec=spec)


def list_tools(
    source: Source, tools: Sequence[Tool], roles: Mapping[str, Role]
) -> dict[str, tuple[str, ...]]:
    """By table, the roles that grant its `list` tool."""
    return {
        table: granting_roles(tool, source, roles)
        for tool in tools
        if tool.source == source.name
        and (table := tool.operation.table)
        and tool.operation.key == f"{table}.list"
    }
