"""Each host's entry for a server, and where the host keeps it."""

import contextlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from ...runtime.contract.names import CLAUDE_DESKTOP
from .connection import Connection

Entry = dict[str, Any]
_CLINE_MOST_SECONDS = 3600
_START_SECONDS = 30
_BRIDGE = "mcp-remote@0.15.1"


@dataclass(frozen=True)
class Host:
    title: str
    entry: Callable[[Connection], Entry]
    config: Callable[[], Path]
    """The user's own file: a snippet's paths are of no use in one that a team shares."""
    root: str = "mcpServers"
    suffix: str = ".json"
    approvals: Callable[[Connection], Entry] | None = None
    """For a host that keeps them in a second file, which `approvals_file` names."""
    approvals_file: str = ""

    def config_file(self, given: Path | None) -> Path:
        return (given or self.config()).expanduser()


def _cline(connection: Connection) -> Entry:
    remote = {"type": "streamableHttp", **connection.remote("${env:NAME}")}
    paths = {
        "command": _without_spaces(connection.python),
        "args": [_without_spaces(str(connection.server.script))],
    }
    return (remote if connection.url else connection.launch | paths) | {
        "timeout": min(connection.timeout(asks_user=False), _CLINE_MOST_SECONDS),
        "autoApprove": connection.reads,
    }


def _without_spaces(path: str) -> str:
    """On Windows, Cline's CLI hands a path to the shell unquoted. Its extension takes no quotes."""
    if sys.platform == "win32" and " " in path:
        import win32api

        with contextlib.suppress(win32api.error):  # A build names server.py before it exists.
            return str(win32api.GetShortPathName(path))
    return path


def _claude_desktop(connection: Connection) -> Entry:
    """Its file takes only commands, so a remote server is reached through a bridge."""
    if not connection.url:
        return connection.launch | {"env": connection.env | {"MCPGEN_HOST": CLAUDE_DESKTOP}}
    args = ["-y", _BRIDGE, connection.url, "--transport", "http-only"]
    if connection.url.lower().startswith("http:"):
        args.append("--allow-http")
    if not (variable := connection.token_variable):
        return {"command": "npx", "args": args}
    # On Windows an argument is split at its spaces, so the one after "Bearer" is in a variable.
    args += ["--header", f"Authorization:${{MCP_SCHEME}}${{{variable}}}"]
    return {"command": "npx", "args": args, "env": {"MCP_SCHEME": "Bearer ", variable: ""}}


def _typed(connection: Connection, reference: str) -> Entry:
    if connection.url:
        return {"type": "http", **connection.remote(reference)}
    return {"type": "stdio", **connection.launch}


def _claude_code(connection: Connection) -> Entry:
    return _typed(connection, "${NAME}") | {"timeout": connection.timeout(asks_user=True) * 1000}


def _claude_code_approvals(connection: Connection) -> Entry:
    names = [f"mcp__{connection.server.name}__{tool}" for tool in connection.reads]
    return {"permissions": {"allow": names}}


def _codex(connection: Connection) -> Entry:
    if connection.url:
        entry: Entry = {"url": connection.url, "bearer_token_env_var": connection.token_variable}
    else:
        entry = connection.launch | {"env_vars": list(connection.server.settings.variables)}
    return {key: value for key, value in entry.items() if value} | {
        "startup_timeout_sec": _START_SECONDS,
        "tool_timeout_sec": connection.timeout(asks_user=True),
        "default_tools_approval_mode": "prompt",
        "tools": {tool: {"approval_mode": "approve"} for tool in connection.reads},
    }


def _cursor(connection: Connection) -> Entry:
    return connection.remote("${env:NAME}") if connection.url else _typed(connection, "")


def _cursor_approvals(connection: Connection) -> Entry:
    return {"mcpAllowlist": [f"{connection.server.name}:{tool}" for tool in connection.reads]}


def _app_folder(name: str) -> Path:
    if sys.platform == "darwin":  # platformdirs would follow XDG_CONFIG_HOME, as no host does here.
        return Path.home() / "Library/Application Support" / name
    return platformdirs.user_config_path(name, appauthor=False, roaming=True)


def _moved_by(variable: str, usual: Path) -> Path:
    return Path(os.environ.get(variable) or usual)


def _first_existing(*paths: Path) -> Path:
    return next((path for path in paths if path.exists()), paths[0])


def _cline_config() -> Path:
    name = "settings/cline_mcp_settings.json"
    older = _app_folder("Code") / "User/globalStorage/saoudrizwan.claude-dev" / name
    home = Path.home() / ".cline"
    data = _moved_by("CLINE_DATA_DIR", _moved_by("CLINE_DIR", home) / "data")
    usual = _first_existing(data / name, older) if data == home / "data" else data / name
    return _moved_by("CLINE_MCP_SETTINGS_PATH", usual)


def _claude_desktop_config() -> Path:
    # Windows gives a packaged app a private roaming folder, whose files hide the usual ones.
    local = _moved_by("LOCALAPPDATA", Path.home() / "AppData/Local")
    private = [app / "LocalCache/Roaming/Claude" for app in sorted(local.glob("Packages/Claude_*"))]
    folders = [*private, _app_folder("Claude")]
    return _first_existing(*(folder / "claude_desktop_config.json" for folder in folders))


HOSTS = {
    "cline": Host("Cline", _cline, _cline_config),
    "claude-desktop": Host("Claude Desktop", _claude_desktop, _claude_desktop_config),
    "claude-code": Host(
        "Claude Code",
        _claude_code,
        lambda: _moved_by("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        approvals=_claude_code_approvals,
        approvals_file="~/.claude/settings.json",
    ),
    "codex": Host(
        "Codex",
        _codex,
        lambda: _moved_by("CODEX_HOME", Path.home() / ".codex") / "config.toml",
        root="mcp_servers",
        suffix=".toml",
    ),
    "cursor": Host(
        "Cursor",
        _cursor,
        lambda: Path.home() / ".cursor/mcp.json",
        approvals=_cursor_approvals,
        approvals_file="~/.cursor/permissions.json",
    ),
    "vscode": Host(
        "VS Code",
        lambda connection: _typed(connection, "${env:NAME}"),
        lambda: _app_folder("Code") / "User/mcp.json",
        root="servers",
    ),
}
