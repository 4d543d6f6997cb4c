"""The user's hooks.py: code around a call, and extra tools."""

import inspect
import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

from ..common.consent_arguments import with_consent_arguments
from ..common.errors import ToolError, outcome_unknown
from ..common.listed_schema import list_schema
from ..common.roles import roles_with
from ..common.values import json_safe
from ..model.backend import Admitted, Call, Reply
from ..model.extra_tools import ExtraTool
from ..model.tool import Implementation, Tool
from ..system.threads import run_blocking

SOURCE = "hooks.py"
"""The source of extra tools. No source in an overlay can have this name."""
_log = logging.getLogger("mcpgen")


async def run_hook(hook: Callable[..., Any], *arguments: Any) -> Any:
    result = hook(*arguments)
    return await result if inspect.isawaitable(result) else result


def _reporting(name: str, hook: Callable[..., Any] | None) -> Callable[..., Any] | None:
    """The hook, with whatever it raises turned into an error that names it."""
    if hook is None:
        return None

    async def run(call: Call, *arguments: Any) -> Any:
        try:
            return await run_hook(hook, call, *arguments)
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            cause = _logged_cause(name, error)
            if name == "after_call":  # The pipeline adds that a change was made.
                raise ToolError("hook_error", f"{cause} Tell the user.") from error
            # before_send runs again for a redirect, after the first request has left.
            if call.sent and call.risk != "read":
                raise outcome_unknown(cause) from error
            unsent = "" if call.sent else " Nothing was sent."
            raise ToolError("hook_error", f"{cause}{unsent} Tell the user.") from error

    return run


def _logged_cause(name: str, error: BaseException) -> str:
    _log.error("%s in %s failed", name, SOURCE, exc_info=error)
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals.get("__name__") == "hooks"]
    place = f" at line {lines[-1]}" if lines else ""
    return f"{name} in the server's {SOURCE} failed{place}: {type(error).__name__}: {error}."


class Hooks:
    def __init__(self, module: ModuleType | None) -> None:
        members = vars(module) if module else {}
        self.before_call = _reporting("before_call", members.get("before_call"))
        self.before_send = _reporting("before_send", members.get("before_send"))
        self.after_call = _reporting("after_call", members.get("after_call"))
        self._extra_tools = [value for value in members.values() if isinstance(value, ExtraTool)]

    def tools(self, settings: Mapping[str, Any]) -> list[Tool]:
        return [_as_tool(extra, settings) for extra in self._extra_tools]


def _as_tool(extra: ExtraTool, settings: Mapping[str, Any]) -> Tool:
    policy = settings["policy"].get(extra.risk, "allow")
    entry = {
        "name": extra.name,
        "source": SOURCE,
        "operation": extra.name,
        "risk": extra.risk,
        "enabled": policy != "deny",
        "policy": policy,
        "roles": roles_with(extra.name, extra.risk, settings["roles"]),
        "limits": settings["tool_limits"],
        "description": extra.description,
        "inputSchema": with_consent_arguments(list_schema(extra.schema, {}).schema, policy),
    }
    return Tool(entry, lambda: Implementation(schema=extra.schema, request=lambda _: extra))


@dataclass(frozen=True)
class _PreparedCall:
    extra: ExtraTool
    call: Call

    def preview(self) -> dict[str, Any]:
        return {"tool": self.extra.name, "arguments": json_safe(self.call.arguments)}


class ExtraToolBackend:
    binding_type = dict
    linger = 0.0

    async def prepare(self, request: ExtraTool, binding: Any, call: Call) -> _PreparedCall:
        return _PreparedCall(request, call)

    async def send(self, admitted: Admitted[_PreparedCall]) -> Reply:
        prepared, call = admitted.prepared, admitted.call
        function = prepared.extra.function
        call.sent = True
        try:
            if inspect.iscoroutinefunction(function):
                return Reply(json_safe(await function(call)))
            return Reply(json_safe(await run_blocking(partial(function, call))))
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            cause = _logged_cause(prepared.extra.name, error)
            if call.risk != "read":  # Only its own code knows how far it came.
                raise outcome_unknown(cause) from error
            raise ToolError("hook_error", f"{cause} Tell the user.") from error

    async def check(self) -> str:
        return "runs in the server itself"

    async def close(self) -> None:
        pass
