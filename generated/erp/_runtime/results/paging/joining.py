"""`result_limit`: makes one page of several."""

import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from ...common.errors import ToolError
from ...common.paths import get_path, with_path
from ...common.values import json_text
from ...model.stages import Fetched, Page
from ...model.tool_call import ToolCall
from .lists import Listed, likeliest_list, list_at

_NAVIGATION = {"links", "_links", "link", "next", "prev", "previous", "paging", "pagination"}
_PLACE = re.compile(
    "next|prev|more|first|last|start|end$|page|offset|skip$|from|after|before|cursor|token|marker"
    "|continu|link|index|^number$|^done$|remaining",
    re.IGNORECASE,
)


async def gathered(
    first: Fetched, max_items: int, fetch: Callable[[ToolCall], Awaitable[Fetched]]
) -> Fetched:
    """Wherever this stops early, the page's cursor still leads on."""
    admitted, page = first.admitted, first.page
    limits = admitted.tool.entry.limits
    stop_at = time.monotonic() + limits.timeout
    while page.cursor is not None and time.monotonic() < stop_at:
        listed = likeliest_list([page.data])
        if not listed or len(listed.items) >= max_items or page.attachments:
            break
        if len(json_text(page.data)) >= limits.max_chars:
            break
        try:
            following = (await fetch(admitted.at(page.cursor))).page
        except ToolError as error:
            warning = f"The next page could not be read ({error.code}). `more` tries it again."
            page = replace(page, warnings=(*page.warnings, warning))
            break
        if (joined := _joined(page, listed, following)) is None:
            break
        page = joined
    return Fetched(admitted, first.reply, page)


def _joined(page: Page, listed: Listed, following: Page) -> Page | None:
    """None if something would be lost."""
    added = list_at(listed.path, [following.data])
    if following.attachments or (added is None and following.data != []):
        return None
    data = page.data
    if added and not listed.path:
        data = listed.items + added.items
    elif added:
        frames = [with_path(each.data, listed.path, []) for each in (page, following)]
        if (frame := _shared(*frames)) is None:
            return None
        data = with_path(frame, listed.path, listed.items + added.items)
    return replace(
        following,
        data=data,
        warnings=tuple(dict.fromkeys(page.warnings + following.warnings)),
        headers={k: v for k, v in page.headers.items() if following.headers.get(k) == v},
        etag=None,
    )


def _shared(one: dict[str, Any], other: dict[str, Any]) -> dict[str, Any] | None:
    """What holds for both pages, so without a page's number or links.

    None if they differ in more, as in the related records that some services send along,
    or in a flag or a message that only one of them has, which may say that it lacks items.
    """
    shared = {}
    for key in one | other:
        pair = [get_path(each, [key]) for each in (one, other)]
        if key in one and key in other and pair[0] == pair[1]:
            shared[key] = pair[0]
        elif key.lower() in _NAVIGATION:
            continue
        elif all(isinstance(each, dict) for each in pair):
            if (inner := _shared(*pair)) is None:
                return None
            shared[key] = inner
        elif not _may_differ(key, pair):
            return None
    return shared


def _may_differ(key: str, pair: list[Any]) -> bool:
    if any(each and isinstance(each, dict | list) for each in pair):
        return False
    return all(pair) or not any(pair) or bool(_PLACE.search(key))
