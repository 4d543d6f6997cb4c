"""export_result: checks the call that is to be exported, and starts a job for it."""

from ...call.builtin import Builtin
from ...call.steps import Steps
from ...common.consent_arguments import CONSENT_ARGUMENTS, split_consent
from ...common.errors import ToolError
from ...contract.base import GATED_POLICIES
from ...contract.catalog import PolledJob
from ...contract.requests import Arguments
from ...contract.settings import Settings
from ...model.context import Result
from ...model.tool import Tool
from ...model.tool_call import ToolCall
from ..jobs.queue import JobQueue
from .names import checked_name
from .rows import check_expression

NAME = "export_result"
_FORMATS = ("csv", "jsonl")
_PROPERTIES = {
    "tool": {"type": "string", "description": "The read tool to export, such as a table's list."},
    "arguments": {"type": "object", "description": "That tool's arguments, such as filters."},
    "format": {
        "type": "string",
        "enum": list(_FORMATS),
        "description": "csv (the default) for a spreadsheet; jsonl keeps types and nesting.",
    },
    "name": {"type": "string", "description": "The file's name, without a folder."},
    "rows": {
        "type": "string",
        "description": "Where the list stands in the result, as JMESPath, if it has several.",
    },
}


def export_tool(settings: Settings, steps: Steps, queue: JobQueue) -> Builtin:
    registry = steps.registry

    async def start(arguments: Arguments, tool_call: ToolCall) -> Result:
        arguments, consent = split_consent(arguments)
        tool = _exportable(registry.find_callable(arguments["tool"], tool_call.context.caller))
        name = _file_name(arguments)
        if arguments.get("rows"):
            check_expression(arguments["rows"])
        exported = tool_call.follow_up(tool.name, arguments.get("arguments", {}) | consent)
        if tool_call.context.dry_run:
            return Result({"data": steps.preparer.preview(await steps.prepare(exported))})
        admitted = await steps.admit(exported)
        tool_call.arguments = arguments | {"arguments": exported.arguments, "name": name}
        return await queue.accept(admitted, tool_call)

    has_gated_reads = any(
        tool.risk == "read" and tool.policy in GATED_POLICIES for tool in registry.tools.values()
    )
    return Builtin(
        settings,
        NAME,
        "Writes the whole result of a read tool to a CSV or JSON Lines file, however many pages it "
        "has. Use it when the user wants all the rows, or a file. It starts a job, whose result "
        "names the file; the rows themselves are not returned.",
        _PROPERTIES | (CONSENT_ARGUMENTS if has_gated_reads else {}),
        start,
        required=("tool",),
        risk="write",
    )


def _exportable(tool: Tool) -> Tool:
    if isinstance(tool, Builtin) or tool.risk != "read" or isinstance(tool.entry.job, PolledJob):
        message = f"{tool.name} cannot be exported. Name a tool that only reads data."
        raise ToolError("invalid_arguments", message)
    return tool


def _file_name(arguments: Arguments) -> str:
    name = checked_name(arguments.get("name") or arguments["tool"])
    named = next((kind for kind in _FORMATS if name.lower().endswith(f".{kind}")), None)
    stated = arguments.get("format")
    if named and stated and named != stated:
        raise ToolError("invalid_arguments", f"The name ends in .{named}, but format is {stated}.")
    return name if named else f"{name}.{stated or _FORMATS[0]}"
