"""What a call's `result_fields` and `result_limit` ask for."""

from typing import NamedTuple

from ..common.web.result_arguments import FIELDS, LIMIT
from ..model.tool_call import ToolCall


class Wanted(NamedTuple):
    fields: tuple[str, ...] = ()
    limit: int | None = None
    max_items: int | None = None
    """The limit for one result, which a `max_items` in the overlay caps."""


_NOTHING = Wanted()


def wanted_by(tool_call: ToolCall) -> Wanted:
    """From the call's own arguments, which stored results, jobs and exports all keep."""
    tool, given = tool_call.tool, tool_call.arguments
    if (FIELDS not in given and LIMIT not in given) or tool is None:
        return _NOTHING
    names, cap = tool.details.reply.arguments, tool.details.reply.item_cap
    if not names:
        return _NOTHING
    own = {name: value for name, value in tool.validator.check(given).items() if name in names}
    limit = own.get(LIMIT)
    return Wanted(tuple(own.get(FIELDS, ())), limit, limit and min(limit, cap or limit))
