"""Search mode's call tools. Reads have their own, so that a host can auto-approve only those."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ..call.builtin import Builtin
from ..call.gateway import Gateway
from ..call.registry import ToolRegistry
from ..common.consent_arguments import CONSENT_ARGUMENTS, split_consent
from ..common.errors import ToolError
from ..common.values import parse_json
from ..contract.base import GATED_POLICIES, RISKS, Risk
from ..contract.names import builtin_name, call_tool_name
from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..model.context import Result
from ..model.tool import Tool
from ..model.tool_call import ToolCall
from ..model.validation import Validator

_PROPERTIES = {
    "tool": {"type": "string", "description": "The tool's name, from a search."},
    "arguments": {
        "type": "object",
        "description": "That tool's arguments.",
        "additionalProperties": True,
    },
}


def call_tools(
    settings: Settings, offered: Sequence[Tool], registry: ToolRegistry, gateway: Gateway
) -> list[Builtin]:
    worst = RISKS[max((RISKS.index(tool.risk) for tool in offered), default=0)]
    gated_reads = any(tool.risk == "read" and tool.policy in GATED_POLICIES for tool in offered)
    reader = _CallTool(settings, "read", gated_reads, registry, gateway)
    if worst == "read":
        return [reader]
    return [reader, _CallTool(settings, worst, True, registry, gateway)]


class _CallTool(Builtin):
    def __init__(
        self,
        settings: Settings,
        risk: Risk,
        gated: bool,
        registry: ToolRegistry,
        gateway: Gateway,
    ) -> None:
        self._prefix = settings.prefix
        self._registry = registry
        self._gateway = gateway
        found_by = f"Calls a tool found with {builtin_name(self._prefix, 'search_tools')}"
        effect = (
            "read. It changes nothing" if risk == "read" else "write or danger. It changes data"
        )
        super().__init__(
            settings,
            call_tool_name("", risk),
            f"{found_by} whose risk is {effect}.",
            _PROPERTIES | (CONSENT_ARGUMENTS if gated else {}),
            self._forward,
            required=("tool",),
            risk=risk,
        )

    @cached_property
    def validator(self) -> Validator:
        # Masks cannot see into JSON text, so `_forward` unpacks it before anything is refused.
        return Validator({"type": "object"}, {})

    @cached_property
    def _unpacked_validator(self) -> Validator:
        return Validator(self.implementation.schema, {})

    async def _forward(self, given: Arguments, tool_call: ToolCall) -> Result:
        given, consent = split_consent(given)
        tool_call.arguments = {**given, "arguments": {}}
        tool_call.arguments["arguments"] = _unpacked(given.get("arguments"))
        call = self._unpacked_validator.check(tool_call.arguments)
        tool_call.name = call["tool"]
        tool_call.arguments = {**call["arguments"], **consent}
        tool = tool_call.tool = self._registry.tools.get(tool_call.name)
        if tool:
            self._refuse_if_out_of_reach(self._registry.find(tool.name, tool_call.context.caller))
        return await self._gateway.route(tool_call)

    def _refuse_if_out_of_reach(self, tool: Tool) -> None:
        if isinstance(tool, _CallTool):
            message = "`tool` must name a tool from a search, not a call tool."
            raise ToolError("invalid_arguments", message)
        if RISKS.index(tool.risk) > RISKS.index(self.risk):
            way = "directly"
            if not isinstance(tool, Builtin):
                way = f"with {call_tool_name(self._prefix, tool.risk)}"
            message = f"{tool.name} changes data, so nothing was sent. Call it {way}."
            raise ToolError("forbidden", message)


def _unpacked(arguments: Any) -> Any:
    if isinstance(arguments, str):
        try:
            arguments = parse_json(arguments) if arguments.strip() else None
        except (ValueError, RecursionError):
            arguments = False
    if not isinstance(arguments, dict | None):
        message = 'arguments must be a JSON object, such as {"id": 1}. Nothing was sent.'
        raise ToolError("invalid_arguments", message)
    return arguments or {}
