"""Tools that the server answers itself."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ..common.schemas import Schema
from ..contract.names import builtin_name
from ..contract.requests import Arguments
from ..model.context import Result
from ..model.tool import Implementation, Tool
from ..model.tool_call import ToolCall


class Builtin(Tool):
    """Roles do not apply to it, so `run` must check whatever it reaches."""

    def __init__(
        self,
        settings: Mapping[str, Any],
        name: str,
        description: str,
        properties: Schema,
        run: Callable[[Arguments, ToolCall], Awaitable[Result]],
        *,
        required: tuple[str, ...] = (),
        risk: str = "read",
    ) -> None:
        schema = {
            "type": "object",
            "properties": properties,
            "required": list(required),
            "additionalProperties": False,
        }
        entry = {
            "name": builtin_name(settings["prefix"], name),
            "description": description,
            "inputSchema": schema,
            "source": "",
            "risk": risk,
            "policy": "allow",
            "limits": settings["tool_limits"],
        }
        super().__init__(entry, lambda: Implementation(schema=schema))
        self.run = run
