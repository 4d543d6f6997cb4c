"""The tool to which `more` points: a stored result's next part, or the upstream's next page."""

from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..model.context import Result
from ..model.tool_call import ToolCall
from ..results.stored import MORE_TOOL
from .builtin import Builtin
from .steps import Steps

_PROPERTIES = {
    "result_id": {"type": "string", "description": "From `more` in the earlier result."},
    "offset": {"type": "integer", "minimum": 0, "description": "The number of items to skip."},
    "char": {"type": "integer", "minimum": 0, "description": "The place in one long item's text."},
}


def more_tool(settings: Settings, steps: Steps) -> Builtin:
    async def go_on(arguments: Arguments, tool_call: ToolCall) -> Result:
        caller, results = tool_call.context.caller, steps.results
        record = await results.records.get(caller.user, arguments["result_id"])
        tool = steps.registry.find_callable(record.origin.tool, caller, record.origin.reach)
        parts = results.parts(arguments["result_id"], record, tool.entry.limits)
        offset = arguments.get("offset", parts.start)
        if offset != parts.end or not parts.continues:
            return await results.part_at(parts, offset, arguments.get("char"))
        onward = await results.next_page(record.origin, tool, tool_call)
        return await steps.finish(await steps.admit(onward), offset)

    return Builtin(
        settings,
        MORE_TOOL,
        "Gets the next part of a result that was cut short. Pass the arguments that its "
        "`more` gives, exactly. It never repeats a change.",
        _PROPERTIES,
        go_on,
        required=("result_id",),
    )
