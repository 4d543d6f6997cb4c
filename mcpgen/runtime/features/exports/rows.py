"""Which part of a reply an export takes as its rows."""

import json
import re
from typing import Any

from ...common.errors import ToolError
from ...model.stages import Fetched
from ...results.expressions import evaluate
from ...results.paging.lists import likeliest_list
from ...results.trimming import lists_in

WHOLE = "@"
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def place_of_rows(fetched: Fetched) -> str:
    """A JMESPath. It is chosen on the first page, since a short last one could mislead."""
    data = fetched.page.data
    if not isinstance(data, dict):
        return WHOLE
    rules = fetched.admitted.tool.details.reply
    paging = None if isinstance(rules.paging, bool) else rules.paging
    if paging and (items := paging.items):
        # `select` or a hook may have moved the list. Otherwise a page without it is empty.
        may_have_moved = rules.select or evaluate(items, fetched.reply.data) is not None
        if evaluate(items, data) is not None or not may_have_moved:
            return items
    if paging or (fetched.admitted.page and fetched.page.cursor is not None):
        paged = likeliest_list([data])
        paths = [paged.path] if paged else []
    else:
        # A list of plain values, such as tags, is a field of one record.
        lists = {path: items for path, items in lists_in(data) if _may_be_records(items)}
        paths = [path for path, items in lists.items() if items] or list(lists)
    if len(paths) != 1:
        return WHOLE
    return ".".join(
        name if _PLAIN_NAME.fullmatch(name) else json.dumps(name, ensure_ascii=False)
        for name in paths[0]
    )


def rows_at(place: str, data: Any, *, must_exist: bool) -> list[Any]:
    # Past the last page, the reply itself can be an empty list.
    found = data if place == WHOLE or data == [] else evaluate(place, data)
    if found is None and must_exist and place != WHOLE:
        message = f"The result has nothing at {place}. Call the tool to see its shape."
        raise ToolError("invalid_arguments", message)
    return found if isinstance(found, list) else [] if found is None else [found]


def check_expression(expression: str) -> None:
    import jmespath

    try:
        jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError:
        message = "`rows` is not a JMESPath expression. Name the list, such as data.items."
        raise ToolError("invalid_arguments", message) from None


def _may_be_records(items: list[Any]) -> bool:
    return all(isinstance(item, dict) for item in items)
