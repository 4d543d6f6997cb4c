"""The published catalogue as JSON. It holds no address, variable or fixed value."""

import re
from collections.abc import Iterable
from typing import Any

from ...folder import ServerFolder
from ...runtime.common.consent_arguments import CONSENT_ARGUMENTS
from ...runtime.common.schemas import types_of
from ...runtime.common.search.terms import plain_text
from ...runtime.contract.base import FORMAT
from ...runtime.contract.catalog import ToolEntry

Json = dict[str, Any]
# The lines that a build adds for a model. The catalogue has their facts as fields.
_ADDED_LINES = re.compile(
    r"\n(?:Use when:|Avoid when:|Arguments:|Takes no arguments|For details not listed,|.*\Z)"
)


def catalog_of(servers: Iterable[ServerFolder]) -> Json:
    by_name = sorted(servers, key=lambda server: server.name)
    return {"format": FORMAT, "generator": "mcpgen", "servers": list(map(_server, by_name))}


def _server(server: ServerFolder) -> Json:
    settings = server.settings
    return {
        "name": server.name,
        "title": settings.title,
        "icon": _icon(settings.icon),
        "description": settings.description,
        "withheld": len(server.catalog.tools) - len(server.offered),
        "tools": list(map(_tool, server.offered)),
        "withheld_tools": [_withheld(tool) for tool in server.catalog.tools if not tool.enabled],
        "skipped": [
            {"source": each.source, "operation": each.operation, "reason": plain_text(each.reason)}
            for each in server.catalog.skipped
        ],
    }


def _withheld(entry: ToolEntry) -> Json:
    published = ("name", "title", "source", "operation", "risk", "description")
    tool = _tool(entry)
    return {key: tool[key] for key in published} | {"reason": entry.withheld or "withheld"}


def _tool(entry: ToolEntry) -> Json:
    """Each published field is named, so that a new one stays private."""
    schema = entry.input_schema
    return {
        "name": entry.name,
        "title": entry.title,
        "source": entry.source,
        "operation": entry.operation,
        "group": entry.group or None,
        "risk": entry.risk,
        "policy": entry.policy,
        "roles": entry.roles,
        "icon": _icon(entry.icon),
        "description": _ADDED_LINES.split(entry.description)[0],
        "use_when": entry.use_when,
        "avoid_when": entry.avoid_when,
        "arguments": [
            {
                "name": name,
                "type": " or ".join(types_of(argument, {})),
                "required": name in schema.get("required", ()),
                "description": argument.get("description", ""),
            }
            for name, argument in schema.get("properties", {}).items()
            if name not in CONSENT_ARGUMENTS
        ],
    }


def _icon(icon: str | None) -> str | None:
    return icon if icon and icon.startswith(("https://", "data:image/")) else None
