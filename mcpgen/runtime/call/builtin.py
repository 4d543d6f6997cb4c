"""Tools that the server answers itself."""

from collections.abc import Awaitable, Callable

from ..contract.base import Risk, Schema
from ..contract.catalog import ToolEntry
from ..contract.names import builtin_name
from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..model.context import Result
from ..model.tool import Implementation, Tool
from ..model.tool_call import ToolCall


class Builtin(Tool):
    """Roles do not apply to it, so `run` must check whatever it reaches."""

    def __init__(
        self,
        settings: Settings,
        name: str,
        description: str,
        properties: Schema,
        run: Callable[[Arguments, ToolCall], Awaitable[Result]],
        *,
        required: tuple[str, ...] = (),
        risk: Risk = "read",
    ) -> None:
        schema = {
            "type": "object",
            "properties": properties,
            "required": list(required),
            "additionalProperties": False,
        }
        entry = ToolEntry(
            name=builtin_name(settings.prefix, name),
            source="",
            operation="",
            risk=risk,
            enabled=True,
            policy="allow",
            limits=settings.tool_limits,
            description=description,
            input_schema=schema,
        )
        super().__init__(entry, lambda: Implementation(schema=schema))
        self.run = run
