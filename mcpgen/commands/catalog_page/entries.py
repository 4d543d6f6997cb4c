"""What several servers can do, for people. It holds no address, variable or fixed value."""

import re
from collections.abc import Iterable
from typing import Any

from ...folder import FORMAT, ServerFolder
from ...runtime.common.consent_arguments import CONSENT_ARGUMENTS
from ...runtime.common.schemas import types_of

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
        "title": settings.get("title"),
        "icon": _icon(settings),
        "description": settings["description"],
        "withheld": len(server.catalog["tools"]) - len(server.offered),
        "tools": list(map(_tool, server.offered)),
    }


def _tool(entry: Json) -> Json:
    schema = entry["inputSchema"]
    return {
        **{key: entry.get(key) for key in ("name", "title", "source", "operation", "group")},
        **{key: entry.get(key) for key in ("risk", "policy", "roles")},
        "icon": _icon(entry),
        "description": _ADDED_LINES.split(entry["description"])[0],
        "use_when": entry.get("use_when", []),
        "avoid_when": entry.get("avoid_when", []),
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


def _icon(owner: Json) -> str | None:
    icon = str(owner.get("icon"))
    return icon if icon.startswith(("https://", "data:image/")) else None
