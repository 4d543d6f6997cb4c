"""The text that tells each MCP host about a server."""

import json

from ...folder import ServerFolder
from .connection import Connection
from .hosts import HOSTS, Entry
from .semantic_kernel import plugin_module
from .semantic_kernel_dotnet import plugin_class

# Clients whose snippet is code: how its file's name ends, and what writes it.
_PLUGINS = {
    # A module named semantic_kernel would hide the package that it imports.
    "semantic-kernel": ("_plugin.py", plugin_module),
    "semantic-kernel-dotnet": (".cs", plugin_class),
}
CLIENTS = (*HOSTS, *_PLUGINS)
_DEFAULT_URL = "http://127.0.0.1:8000/mcp"


def snippet(client: str, connection: Connection) -> str:
    if client in _PLUGINS:
        _, write = _PLUGINS[client]
        return write(connection)
    host = HOSTS[client]
    name, entry = connection.server.name, host.entry(connection)
    if host.suffix == ".toml":
        return _toml_table(f"{host.root}.{name}", entry)
    return json.dumps({host.root: {name: entry}}, ensure_ascii=False, indent=2) + "\n"


def _toml_table(header: str, table: Entry, depth: int = 0) -> str:
    """Every build writes these, and tomlkit is slow on hundreds of tools. No key needs quotes."""
    inner = {key: value for key, value in table.items() if isinstance(value, dict) and not depth}
    lines = [f"{key} = {_toml_value(value)}\n" for key, value in table.items() if key not in inner]
    tables = (f"\n{_toml_table(f'{header}.{key}', value, 1)}" for key, value in inner.items())
    return "".join([f"[{header}]\n", *lines, *tables])


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml_value(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def approvals_snippet(client: str, connection: Connection) -> str | None:
    """For a host that keeps its auto-approved tools apart from its servers."""
    approvals = HOSTS[client].approvals if client in HOSTS else None
    return json.dumps(approvals(connection), indent=2) + "\n" if approvals else None


def client_files(server: ServerFolder) -> dict[str, bytes]:
    local, remote = Connection(server), Connection(server, _DEFAULT_URL)
    files = {}
    for client in CLIENTS:
        stem = client.replace("-", "_")
        name = stem + (HOSTS[client].suffix if client in HOSTS else _PLUGINS[client][0])
        files[name], files[f"remote/{name}"] = snippet(client, local), snippet(client, remote)
        if approvals := approvals_snippet(client, local):
            files[f"{stem}.permissions.json"] = approvals
    return {
        f"clients/{name}": text.encode(errors="surrogateescape") for name, text in files.items()
    }
