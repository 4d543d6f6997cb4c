"""What every host needs to know about a server, whatever its file format."""

import math
import os
import re
import sys
from dataclasses import dataclass
from typing import Any

from ...folder import ServerFolder
from ...runtime.common.places import env_file, state_folder
from ...runtime.contract.names import builtin_name

_MARGIN_SECONDS = 30
_LEAST_SECONDS = 60


@dataclass(frozen=True)
class Connection:
    server: ServerFolder
    url: str | None = None
    """None for a server that the host starts itself."""
    python: str = sys.executable
    """Never resolved: a virtual environment's interpreter links to one without its packages."""

    @property
    def env(self) -> dict[str, str]:
        """Hosts pass few of the shell's variables, so folders that those move are named here."""
        name = self.server.name
        env = {"PYTHONUNBUFFERED": "1"}
        if sys.platform == "win32":
            # Without it, Python cannot load the socket library.
            env["SYSTEMROOT"] = os.environ.get("SYSTEMROOT", r"C:\Windows")
        if os.environ.get("MCPGEN_CONFIG_DIR") or os.environ.get("XDG_CONFIG_HOME"):
            env["MCPGEN_CONFIG_DIR"] = str(env_file(name).parent.absolute())
        if os.environ.get("MCPGEN_STATE_DIR") or os.environ.get("XDG_STATE_HOME"):
            env["MCPGEN_STATE_DIR"] = str(state_folder(name))
        return env

    @property
    def launch(self) -> dict[str, Any]:
        return {"command": self.python, "args": [str(self.server.script)], "env": self.env}

    @property
    def token_variable(self) -> str | None:
        """Where a remote caller keeps their token. With OAuth the host signs in by itself."""
        access = self.server.settings.access
        if not (self.url and access and access.tokens):
            return None
        return re.sub(r"\W|^(?=\d)", "_", f"{self.server.name}_MCP_TOKEN").upper()

    def remote(self, reference: str) -> dict[str, Any]:
        """`reference` is the host's way to name a variable, with NAME for its name."""
        if not self.token_variable:
            return {"url": self.url}
        token = reference.replace("NAME", self.token_variable)
        return {"url": self.url, "headers": {"Authorization": f"Bearer {token}"}}

    def timeout(self, *, asks_user: bool) -> int:
        """Seconds. The server's own deadline passes first, so that the model learns the outcome."""
        tools, settings = self.server.offered, self.server.settings
        limits = [settings.tool_limits, *(tool.limits for tool in tools if not tool.job)]
        seconds = max(each.timeout for each in limits) + _MARGIN_SECONDS
        if asks_user and any(tool.policy == "confirm" for tool in tools):
            seconds += settings.policy.confirm_timeout
        return max(math.ceil(seconds), _LEAST_SECONDS)

    @property
    def reads(self) -> list[str]:
        """The listed tools that a host may run without asking."""
        tools, settings = self.server.offered, self.server.settings
        reads = [tool for tool in tools if tool.risk == "read"]
        free = [tool.name for tool in reads if tool.policy == "allow"]
        searches, has_jobs = settings.listing == "search", settings.jobs is not None
        # Under `fallback: host`, the host's prompt is all that confirms a gated read.
        needs_prompt = settings.policy.fallback == "host" and len(free) < len(reads)
        own = {
            "search_tools": searches,
            "call_read_tool": searches and not needs_prompt,
            "describe_tool": settings.describe,
            "get_detailed_result": True,
            "get_job": has_jobs,
            "list_jobs": has_jobs,
        }
        builtins = [builtin_name(settings.prefix, name) for name in own if own[name]]
        listed = {tool.name for tool in reads if tool.always_listed or not searches}
        return [name for name in free if name in listed] + builtins
