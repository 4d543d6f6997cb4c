"""The user's hooks.py: code around a call, and extra tools."""

import inspect
import logging
import traceback
from collections.abc import Awaitable, Callable
from types import ModuleType
from typing import Any

from ..common.errors import ToolError, outcome_unknown
from ..model.backend import Call
from ..model.extra_tools import ExtraTool

SOURCE = "hooks.py"
"""The source of extra tools. No source in an overlay can have this name."""
_log = logging.getLogger("mcpgen")


def _reporting(name: str, hook: Callable[..., Any] | None) -> Callable[..., Awaitable[Any]] | None:
    """The hook, with whatever it raises turned into an error that names it."""
    if hook is None:
        return None

    async def run(call: Call, *arguments: Any) -> Any:
        try:
            result = hook(call, *arguments)
            return await result if inspect.isawaitable(result) else result
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            cause = logged_cause(name, error)
            if name == "after_call":  # Its caller adds that a change was made.
                raise ToolError("hook_error", f"{cause} Tell the user.") from error
            # before_send runs again for a redirect, after the first request has left.
            if call.sent and call.risk != "read":
                raise outcome_unknown(cause) from error
            unsent = "" if call.sent else " Nothing was sent."
            raise ToolError("hook_error", f"{cause}{unsent} Tell the user.") from error

    return run


def logged_cause(name: str, error: BaseException) -> str:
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
        self.extra_tools = [value for value in members.values() if isinstance(value, ExtraTool)]
