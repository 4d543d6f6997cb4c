"""export_result: checks the call that is to be exported, and starts a job for it."""

from collections.abc import Mapping
from typing import Any

from ...call.builtin import Builtin
from ...call.pipeline import Pipeline
from ...call.registry import ToolRegistry
from ...common.abbreviation import abbreviate
from ...common.consent_arguments import CONSENT_ARGUMENTS
from ...common.errors import ToolError
from ...contract.base import GATED_POLICIES
from ...contract.requests import Arguments
from ...guards.consent import split_consent
from ...model.context import Result
from ...model.tool import Tool
from ...model.tool_call import ToolCall
from ..jobs.polling import is_polled_job
from ..jobs.queue import JobQueue
from ..jobs.run import Run
from .export import Export
from .folder import ExportFolder
from .names import checked_name
from .rows import check_expression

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


def export_tool(
    settings: Mapping[str, Any],
    registry: ToolRegistry,
    pipeline: Pipeline,
    queue: JobQueue,
    export_folder: ExportFolder,
) -> Builtin:
    async def start(arguments: Arguments, tool_call: ToolCall) -> Result:
        arguments, consent = split_consent(arguments)
        tool = _exportable(registry.find_callable(arguments["tool"], tool_call.context.caller))
        name = _file_name(arguments)
        if arguments.get("rows"):
            check_expression(arguments["rows"])
        admitted = tool_call.follow_up(tool, arguments.get("arguments", {}) | consent)
        await pipeline.admit(admitted)
        if tool_call.context.dry_run:
            return Result({"data": pipeline.preview(admitted)})
        tool_call.arguments = arguments | {"arguments": admitted.arguments, "name": name}
        return await queue.accept(tool_call, admitted)

    async def work(run: Run, tool_call: ToolCall) -> Result:
        export = Export(settings, export_folder, run, tool_call, registry.tools[run.job.reaches])
        written = await export.write(tool_call.arguments["name"])
        notes = {"warnings": written.warnings, "incomplete": written.incomplete}
        notes = {key: note for key, note in notes.items() if note}
        room = tool_call.tool.limits["max_chars"] // 3
        return Result({"data": written.file} | abbreviate(notes, room))

    has_gated_reads = any(
        tool.risk == "read" and tool.policy in GATED_POLICIES for tool in registry.tools.values()
    )
    builtin = Builtin(
        settings,
        "export_result",
        "Writes the whole result of a read tool to a CSV or JSON Lines file, however many pages it "
        "has. Use it when the user wants all the rows, or a file. It starts a job, whose result "
        "names the file; the rows themselves are not returned.",
        _PROPERTIES | (CONSENT_ARGUMENTS if has_gated_reads else {}),
        start,
        required=("tool",),
        risk="write",
    )
    queue.work_of[builtin.name] = work
    return builtin


def _exportable(tool: Tool) -> Tool:
    if isinstance(tool, Builtin) or tool.risk != "read" or is_polled_job(tool):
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
