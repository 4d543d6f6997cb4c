"""A server's tools, as each caller may see them."""

from collections.abc import Iterable
from difflib import get_close_matches

from ..common.errors import ToolError
from ..common.values import MAX_REQUEST_BYTES, encode_json
from ..contract.settings import Settings
from ..model.caller import Caller
from ..model.stages import Allowed
from ..model.tool import Tool
from ..model.tool_call import ToolCall
from .builtin import Builtin


class ToolRegistry:
    def __init__(self, settings: Settings, tools: Iterable[Tool]) -> None:
        self._has_roles = bool(settings.roles)
        self._searchable = settings.listing == "search"
        self.tools: dict[str, Tool] = {}
        self.add(*tools)

    def add(self, *tools: Tool) -> None:
        for tool in tools:
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"two tools are named {tool.name}")

    def operations(self, caller: Caller) -> list[Tool]:
        """What the caller may use, the server's own tools aside."""
        tools = (tool for tool in self.tools.values() if not isinstance(tool, Builtin))
        return [tool for tool in tools if self._allows(tool, caller)]

    def listing(self, caller: Caller) -> list[Tool]:
        operations = self.operations(caller)
        if self._has_roles and not operations:
            return []
        builtins: list[Tool] = [tool for tool in self.tools.values() if isinstance(tool, Builtin)]
        return builtins if self._searchable else operations + builtins

    def allow(self, tool_call: ToolCall) -> Allowed:
        name, caller = tool_call.name, tool_call.context.caller
        tool_call.tool = self.tools.get(name)
        # A poll needs no role of its own: it belongs to the call that started the work.
        self.find_callable(
            tool_call.continues.admission.tool if tool_call.continues else name, caller
        )
        if len(encode_json(tool_call.arguments)) > MAX_REQUEST_BYTES:
            tool_call.arguments = {}
            raise ToolError("invalid_arguments", "The arguments are larger than 4 MB. Send less.")
        return Allowed(tool_call, self.tools[name])

    def find(self, name: str, caller: Caller) -> Tool:
        tool = self.tools.get(name)
        if tool is None:
            close = get_close_matches(name[:64], [tool.name for tool in self.operations(caller)], 1)
            hint = f"Did you mean {close[0]}?" if close else "Use a tool from the list."
            raise ToolError("not_found", f"There is no tool named {name[:64]}. {hint}")
        if not self._allows(tool, caller):
            message = f"{name} is not available to this caller. Tell the user; do not try again."
            raise ToolError("forbidden", message)
        return tool

    def find_callable(self, name: str, caller: Caller, reach: str | None = None) -> Tool:
        """As `find`, and the caller's token must hold the tool's scopes."""
        tool = self.find(name, caller)
        scopes = tool.entry.scopes
        if scopes and caller.scopes is not None and not caller.scopes.issuperset(scopes):
            message = f"{name} needs the scopes {' '.join(scopes)}. Ask the user to sign in again."
            raise ToolError("forbidden", message)
        return tool

    def _allows(self, tool: Tool, caller: Caller) -> bool:
        if isinstance(tool, Builtin):
            return not self._has_roles or bool(caller.roles)
        in_role = not self._has_roles or not caller.roles.isdisjoint(tool.entry.roles or ())
        return tool.entry.enabled and in_role
