"""`mcpgen register`: tells a host about a server."""

import shutil
import sys
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from ..building.clients.connection import Connection
from ..building.clients.hosts import Host
from ..building.clients.merging import merged_text
from ..building.clients.saving import Saved, edit_file
from ..building.clients.snippets import CLIENTS
from ..building.clients.variables import with_names
from ..diagnostics import Location, did_you_mean, unusable
from ..folder import ServerFolder
from ..runtime.common.field_names import may_be_credential
from ..runtime.common.places import env_file
from ..runtime.contract.names import CLAUDE_DESKTOP_WAIT_SECONDS


def client_named(given: str) -> str:
    by_letters = {name.replace("-", ""): name for name in CLIENTS}
    if client := by_letters.get("".join(filter(str.isalnum, given.lower()))):
        return client
    fix = f"{did_you_mean(given, CLIENTS)} choose from {', '.join(CLIENTS)}".strip()
    raise unusable("unknown-client", f"there is no snippet for {given!r}", fix=fix)


def connection_to(server: ServerFolder, url: str | None, python: Path | None) -> Connection:
    if url is not None:
        _check_url(url)
    program = python.absolute() if python and python.is_file() else python
    interpreter = shutil.which(program) if program else sys.executable
    if not interpreter:
        fix = "name the python of a virtual environment that has the server's packages"
        raise unusable("missing-file", "there is no such program", Location(Path(str(python))), fix)
    return Connection(server, url, str(Path(interpreter).absolute()))


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        fix = "give the server's endpoint, such as https://mcp.example.com/mcp"
        raise unusable("bad-url", "--url is not an http or https address", fix=fix)
    if "@" in parts.netloc or any(may_be_credential(name) for name, _ in parse_qsl(parts.query)):
        fix = "leave them out: the snippet names a variable for the token"
        raise unusable("bad-url", "--url holds credentials, which no snippet may", fix=fix)


def too_slow_for(client: str, server: ServerFolder) -> list[str]:
    """The tools that may answer after this host has stopped waiting."""
    if client != "claude-desktop":
        return []
    tools = (tool for tool in server.offered if not tool.job)
    return [tool.name for tool in tools if tool.limits.timeout > CLAUDE_DESKTOP_WAIT_SECONDS]


def write_entry(connection: Connection, host: Host, config: Path) -> Saved:
    name, entry = connection.server.name, host.entry(connection)
    return edit_file(config, lambda text: merged_text(text, host, name, entry, config), backup=True)


def write_variables(server: ServerFolder) -> Path:
    path = env_file(server.name)
    edit_file(path, lambda text: with_names(text, server), backup=False)
    return path
