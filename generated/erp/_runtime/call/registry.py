"""A server's tools, as each caller may see them."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING

from ..common.errors import ToolError
from ..common.values import MAX_REQUEST_BYTES, encode_json
from ..contract.settings import Settings
from ..contract.sources import SqlSource
from ..guards.totals import without_totals
from ..model.caller import Caller
from ..model.stages import Allowed
from ..model.tool import Tool
from ..model.tool_call import ToolCall
from .builtin import Builtin

if TYPE_CHECKING:
    from .role_tools import RoleTools


class ToolRegistry:
    def __init__(self, settings: Settings, tools: Iterable[Tool]) -> None:
        self._has_roles = bool(settings.roles)
        self._searchable = settings.listing == "search"
        self._role_tools: RoleTools | None = None
        if any(
            isinstance(each, SqlSource) and each.spec.roles for each in settings.sources.values()
        ):
            from . import role_tools

            self._role_tools = role_tools.RoleTools(settings)
        self.tools: dict[str, Tool] = {}
        self.add(*tools)
        self._lists = {
            (tool.source, f"{tool.entry.table}.count"): frozenset(tool.entry.roles or ())
            for tool in self.tools.values()
            if tool.entry.enabled and tool.entry.operation == f"{tool.entry.table}.list"
        }
        """By each table's `count`, the roles that grant its `list`."""
        self._without_totals = cache(without_totals)

    def add(self, *tools: Tool) -> None:
        for tool in tools:
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"two tools are named {tool.name}")

    def operations(self, caller: Caller) -> list[Tool]:
        """What the caller may use, the server's own tools aside."""
        tools = (tool for tool in self.tools.values() if not isinstance(tool, Builtin))
        return [self._seen_by(tool, caller) for tool in tools if self._allows(tool, caller)]

    def listing(self, caller: Caller) -> list[Tool]:
        operations = self.operations(caller)
        if self._has_roles and not operations:
            return []
        builtins: list[Tool] = [tool for tool in self.tools.values() if isinstance(tool, Builtin)]
        listed = [tool for tool in operations if tool.entry.always_listed or not self._searchable]
        return listed + builtins

    def describes(self, describer: Tool, table: str, caller: Caller) -> bool:
        """Whether a source's `describe_tables` shows this caller that table."""
        roles = _granting(describer, caller)
        return not self._role_tools or self._role_tools.lists(describer.source, table, roles)

    def allow(self, tool_call: ToolCall) -> Allowed:
        name, caller = tool_call.name, tool_call.context.caller
        tool_call.tool = self.tools.get(name)
        # A poll needs no role of its own: it belongs to the call that started the work.
        granted = self.find_callable(
            tool_call.continues.admission.tool if tool_call.continues else name, caller
        )
        tool_call.roles, tool_call.reach = _granting(granted, caller), self._reach(caller)
        if len(encode_json(tool_call.arguments)) > MAX_REQUEST_BYTES:
            tool_call.arguments = {}
            raise ToolError("invalid_arguments", "The arguments are larger than 4 MB. Send less.")
        return Allowed(tool_call, granted if granted.name == name else self.tools[name])

    def find(self, name: str, caller: Caller) -> Tool:
        tool = self.tools.get(name)
        if tool is None:
            close = get_close_matches(name[:64], [tool.name for tool in self.operations(caller)], 1)
            hint = f"Did you mean {close[0]}?" if close else "Use a tool from the list."
            raise ToolError("not_found", f"There is no tool named {name[:64]}. {hint}")
        if not self._allows(tool, caller):
            message = f"{name} is not available to this caller. Tell the user; do not try again."
            raise ToolError("forbidden", message)
        return self._seen_by(tool, caller)

    def find_callable(self, name: str, caller: Caller, reach: str | None = None) -> Tool:
        """As `find`, and the caller's token must hold the tool's scopes.

        `reach` is that of the earlier call whose stored data the caller now asks for.
        """
        tool = self.find(name, caller)
        if reach is not None and reach != self._reach(caller):
            message = "The rows that this caller's roles allow have changed since that call."
            raise ToolError("forbidden", f"{message} If it was a read, make it again.")
        scopes = tool.entry.scopes
        if scopes and caller.scopes is not None and not caller.scopes.issuperset(scopes):
            message = f"{name} needs the scopes {' '.join(scopes)}. Ask the user to sign in again."
            raise ToolError("forbidden", message)
        return tool

    def _seen_by(self, tool: Tool, caller: Caller) -> Tool:
        roles = _granting(tool, caller)
        seen = self._role_tools.seen_by(tool, roles) if self._role_tools else tool
        return self._without_totals(seen) if self._counts_unlisted_rows(tool, roles) else seen

    def _counts_unlisted_rows(self, tool: Tool, roles: frozenset[str]) -> bool:
        listing = roles & self._lists.get((tool.source, tool.entry.operation), roles)
        limits = self._role_tools
        lists_all = any(not (limits and limits.limits_rows(tool, role)) for role in listing)
        return listing != roles and not lists_all

    def _reach(self, caller: Caller) -> str:
        return self._role_tools.reach(caller) if self._role_tools else ""

    def _allows(self, tool: Tool, caller: Caller) -> bool:
        if isinstance(tool, Builtin):
            return not self._has_roles or bool(caller.roles)
        in_role = not self._has_roles or not caller.roles.isdisjoint(tool.entry.roles or ())
        return tool.entry.enabled and in_role


def _granting(tool: Tool, caller: Caller) -> frozenset[str]:
    return caller.roles.intersection(tool.entry.roles or ())
