"""Reads the row that a table's update or delete names, to show it beside the new values.

It is the caller's own call of the table's `get` tool, so all that guards that call guards this.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from ..call.reporting import Reporter
from ..call.steps import Steps
from ..common.errors import ToolError
from ..contract.requests import Arguments, Table
from ..guards.review.structure import PresentRow
from ..model.context import Host, Result
from ..model.stages import PreparedCall
from ..model.tool import Tool
from ..model.tool_call import ToolCall


async def present_row(steps: Steps, reporter: Reporter, write: PreparedCall) -> PresentRow:
    request = write.tool.implementation.request({})
    if not isinstance(request, Table) or request.verb not in ("update", "delete"):
        return PresentRow()
    outer = write.tool_call
    reader = _reader(steps, write, request.table)
    if reader is None:
        return PresentRow("unread")
    context = replace(outer.context, host=Host())
    read = ToolCall(reader.name, _key(write, reader), context, request_id=outer.request_id)
    result = await reporter.answer(read, partial(_fetch, steps, write))
    if result.is_error:
        is_absent = result.value["error"]["code"] == "not_found" and read.sending is not None
        return PresentRow("absent" if is_absent else "unread")
    row = result.value["data"]
    return PresentRow("found", row) if isinstance(row, dict) else PresentRow("unread")


def _reader(steps: Steps, write: PreparedCall, table: str) -> Tool | None:
    """None too if reading needs consent itself, or `select` may put other values in place."""
    for tool in steps.registry.operations(write.call.caller):
        if (tool.source, tool.entry.operation) == (write.tool.source, f"{table}.get"):
            is_plain = tool.risk == "read" and tool.policy == "allow"
            return tool if is_plain and not tool.details.reply.select else None
    return None


def _key(write: PreparedCall, reader: Tool) -> Arguments:
    """The overlay may call a key column one thing in each tool."""
    spec_names = {rule.name: name for name, rule in write.tool.details.rules.items() if rule.name}
    read_names = {name: rule.name for name, rule in reader.details.rules.items() if rule.name}
    key: dict[str, Any] = {}
    for name, value in write.tool_call.arguments.items():
        column = spec_names.get(name, name)
        key[read_names.get(column, column)] = value
    taken = reader.implementation.schema.get("required", ())
    return {name: value for name, value in key.items() if name in taken}


async def _fetch(steps: Steps, write: PreparedCall, read: ToolCall) -> Result:
    admitted = await steps.admit(read)
    written = write.call.arguments
    if any(written.get(name, value) != value for name, value in admitted.call.arguments.items()):
        raise ToolError("forbidden", "The overlay or a hook gives the read another key.")
    page = (await steps.fetch(admitted)).page
    if page.incomplete:
        raise ToolError("upstream_error", page.incomplete)
    return Result({"data": page.data})
