"""The tool that shows what a listing leaves out of another tool's schema."""

from typing import Any

from ..call.builtin import Builtin
from ..call.registry import ToolRegistry
from ..common.consent_arguments import with_consent_arguments
from ..common.errors import ToolError
from ..common.listed_schema import list_schema
from ..common.schemas import COMBINATORS, Definitions, branches, resolve
from ..common.values import json_text
from ..contract.base import Schema
from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..model.context import Result
from ..model.stages import Page
from ..model.tool_call import ToolCall
from ..results.stored import Results

_PROPERTIES = {
    "tool": {"type": "string", "description": "The tool's name."},
    "pointer": {
        "type": "string",
        "description": "A JSON Pointer to one argument, such as /properties/address.",
    },
}


def describe_tool(settings: Settings, registry: ToolRegistry, results: Results) -> Builtin:
    async def describe(arguments: Arguments, tool_call: ToolCall) -> Result:
        tool = registry.find(arguments["tool"], tool_call.context.caller)
        definitions, pointer = tool.implementation.definitions, arguments.get("pointer", "")
        schema = with_consent_arguments(tool.implementation.schema, tool.policy)
        data = {"tool": tool.name, "pointer": pointer}
        if steps := [step for step in pointer.removeprefix("#").split("/") if step]:
            schema = _follow(schema, steps, definitions)
        else:
            data = {
                "tool": tool.name,
                "risk": tool.risk,
                "description": tool.entry.description,
            }
        max_chars = settings.tool_limits.max_chars
        room = max(max_chars - len(json_text({"data": data})) - 20, 500)
        listed = list_schema(schema, definitions, room).schema
        # The listing drops an enum that is too long, and this is the only place to read it.
        if values := resolve(schema, definitions).get("enum"):
            listed["enum"] = values
        described = {**data, "schema": listed}
        whole = Result({"data": described})
        return (
            whole
            if len(whole.text) <= max_chars
            else await results.trim(tool_call, Page(described), settings.tool_limits)
        )

    return Builtin(
        settings,
        "describe_tool",
        "Shows a tool's description and arguments. With a pointer, it opens an argument that is "
        "marked [details not listed].",
        _PROPERTIES,
        describe,
        required=("tool",),
    )


def _follow(schema: Schema, steps: list[str], definitions: Definitions) -> Schema:
    """Follows a pointer through references. The word `properties` may be left out."""
    steps = [step.replace("~1", "/").replace("~0", "~") for step in steps]
    while steps:
        step, *steps = steps
        schema = resolve(schema, definitions)
        fields = _fields(schema, definitions)
        if step == "properties" and steps and steps[0] in fields:
            schema = fields[steps.pop(0)]
        elif step in fields:
            schema = fields[step]
        elif step in ("items", "additionalProperties") and isinstance(schema.get(step), dict):
            schema = schema[step]
        elif step in COMBINATORS and steps and (option := _option(schema, step, steps[0])):
            schema, steps = option, steps[1:]
        elif step != "properties" or steps:
            wrong = steps[0] if step == "properties" else step
            message = f"The pointer leads nowhere at {wrong}. There it has: {', '.join(fields)}."
            raise ToolError("invalid_arguments", message)
    return schema


def _fields(schema: Schema, definitions: Definitions) -> dict[str, Any]:
    options = branches([schema], definitions)
    options += branches([option.get("items") for option in options], definitions)
    return {
        name: field
        for option in options[::-1]
        for name, field in option.get("properties", {}).items()
    }


def _option(schema: Schema, keyword: str, index: str) -> Any:
    options = schema.get(keyword) or schema.get("oneOf", ())
    return options[int(index)] if index.isdecimal() and int(index) < len(options) else None
