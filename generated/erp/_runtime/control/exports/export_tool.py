"""export_result: checks the call that is to be exported, and starts a job for it."""

from collections.abc import Mapping
from typing import Any

from ...errors import ToolError
from ...requests import Arguments
from ..builtin import Builtin
from ..catalog import GATED_POLICIES, Tool
from ..consent import CONSENT_ARGUMENTS, split_consent
from ..jobs.desk import Desk
from ..jobs.polling import is_polled_job
from ..jobs.run import Run
from ..passage import Passage
from ..pipeline import Pipeline
from ..toolbox import Toolbox
from ..trimming import abbreviate
from ..visit import Result
from .export import Export
from .names import checked_name
from .rows import check_expression
from .shelf import Shelf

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
    settings: Mapping[str, Any], toolbox: Toolbox, pipeline: Pipeline, desk: Desk, shelf: Shelf
) -> Builtin:
    async def start(arguments: Arguments, passage: Passage) -> Result:
        arguments, consent = split_consent(arguments)
        tool = _exportable(toolbox.find_callable(arguments["tool"], passage.visit.caller))
        name = _file_name(arguments)
        if arguments.get("rows"):
            check_expression(arguments["rows"])
        admitted = passage.follow_up(tool, arguments.get("arguments", {}) | consent)
        await pipeline.admit(admitted)
        if passage.visit.dry_run:
            return Result({"data": pipeline.preview(admitted)})
        passage.arguments = arguments | {"arguments": admitted.arguments, "name": name}
        return await desk.accept(passage, admitted)

    async def work(run: Run, passage: Passage) -> Result:
        export = Export(settings, shelf, run, passage, toolbox.tools[run.job.reaches])
        written = await export.write(passage.arguments["name"])
        notes = {"warnings": written.warnings, "incomplete": written.incomplete}
        notes = {key: note for key, note in notes.items() if note}
        room = passage.tool.limits["max_chars"] // 3
        return Result({"data": written.file} | abbreviate(notes, room))

    has_gated_reads = any(
        tool.risk == "read" and tool.policy in GATED_POLICIES for tool in toolbox.tools.values()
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
    desk.work_of[builtin.name] = work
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
