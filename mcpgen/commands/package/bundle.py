"""A Claude Desktop bundle: a zip whose manifest has the host install and start the server."""

import io
import zipfile
from typing import Any

from ...building.clients.variables import required_variables
from ...building.render.encoders import json_file
from ...folder import ServerFolder
from ...runtime.common.field_names import may_be_credential
from ...runtime.common.variables import VARIABLE, variables_in
from ...runtime.contract.names import CLAUDE_DESKTOP, ROLE_VARIABLE
from ...runtime.contract.settings import Settings
from ...runtime.contract.sources import WebSource
from .contents import Contents
from .options import Options

_REGULAR_FILE = 0o100644
_UNIX = 3


def bundle_of(server: ServerFolder, contents: Contents, options: Options) -> bytes:
    files = contents.files | {"manifest.json": json_file(_manifest(server, options), depth=4)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # Dated 1980, so the same server gives the same bytes.
            entry.create_system, entry.external_attr = _UNIX, _REGULAR_FILE << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _manifest(server: ServerFolder, options: Options) -> dict[str, Any]:
    settings, fields = server.settings, _user_config(server.settings)
    title = settings.title or server.name
    variables = {name: f"${{user_config.{name}}}" for name in fields}
    return {
        "manifest_version": "0.4",
        "name": server.name,
        "display_name": title,
        "version": options.release or "1.0.0",
        "description": settings.description or f"The {title} MCP server.",
        "author": {"name": title},
        "server": {
            "type": "uv",
            "entry_point": "server.py",
            "mcp_config": {
                "command": "uv",
                "args": ["run", "--directory", "${__dirname}", "server.py"],
                "env": variables | {"MCPGEN_HOST": CLAUDE_DESKTOP},
            },
        },
        "tools_generated": True,
        "prompts_generated": bool(settings.prompts),
        "compatibility": {"runtimes": {"python": ">=3.11"}},
        "user_config": fields,
    }


def _user_config(settings: Settings) -> dict[str, dict[str, Any]]:
    """The form that the host shows. An empty field counts as an unset variable."""
    on_stdio = variables_in([settings.sources, settings.state, settings.audit])
    for_http = variables_in(settings.access).keys() - on_stdio.keys()
    plain, required = _plain_variables(settings), required_variables(settings)
    fields = {
        name: _field(
            name,
            "Required." if name in required else _hint(default, name in plain),
            required=name in required,
            sensitive=name not in plain,
        )
        for name, default in settings.variables.items()
        if name not in for_http
    }
    if roles := settings.roles:
        hint = f"One or more of: {', '.join(roles)}."
        fields[ROLE_VARIABLE] = _field("Role", hint, required=True, sensitive=False)
    return fields


def _field(title: str, description: str, required: bool, sensitive: bool) -> dict[str, Any]:
    field = {"type": "string", "title": title, "description": description}
    # Without a default, the host would pass an unfilled field's placeholder on as its value.
    return field | {"sensitive": sensitive} | ({"required": True} if required else {"default": ""})


def _hint(default: str | None, is_plain: bool) -> str:
    return f"Leave empty for {default}" if default and is_plain else "Optional."


def _plain_variables(settings: Settings) -> set[str]:
    """Those known to hold no secret: the start of a service's address, and the server's paths."""
    plain = set(variables_in([settings.audit, settings.exports]))
    for source in settings.sources.values():
        if isinstance(source, WebSource) and (start := VARIABLE.match(source.url or "")):
            plain.add(start[1])
    return {name for name in plain if not may_be_credential(name)}
