"""Chooses each call's page and finds the next. It remembers how services number theirs."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from ...common.errors import ToolError
from ...contract.details import Paging
from ...contract.settings import Settings
from ...contract.sources import WebSource
from ...model.cursor import Cursor
from ...model.page_request import PageRequest, Step, count_in, set_in
from ...model.stages import AdmittedCall, Answered, Paged, Validated
from ...model.tool_call import ToolCall
from ...system.big_replies import off_loop_if_big
from ..expressions import evaluate
from ..wanted import wanted_by
from .contents import Contents, may_speak_of_pages
from .next_step import stop
from .walk import Look, Walk

Send = Callable[[ToolCall], Awaitable[Answered]]
"""Takes a request for another page through the steps of a call."""
_LONGEST_WAIT_TO_LOOK = 2
_LARGEST_PAGE_FOR_A_LIMIT = 100
_NO_STEP = Step()


class Pager:
    def __init__(self, settings: Settings) -> None:
        sources = settings.sources.items()
        self._web_sources = {name for name, source in sources if isinstance(source, WebSource)}
        self._settled: dict[str, Paging] = {}
        """By tool, its `paging` with the first page's number as the service has shown it."""
        self._usable_offsets: set[str] = set()
        """The tools whose guessed offset has turned out to be usable."""

    def request(self, validated: Validated, stored: Any, max_items: int) -> PageRequest | None:
        tool, arguments = validated.tool, validated.arguments
        stated = tool.details.reply.paging
        options = None if isinstance(stated, bool) else self._settled.get(tool.name, stated)
        if tool.risk != "read" or not (options or tool.source in self._web_sources):
            return None
        cursor, assumes_first = None if stored is None else Cursor.from_json(stored), False
        if options and options.size and count_in(options.size, arguments) is None:
            wanted = min(wanted_by(validated.tool_call).max_items or 0, _LARGEST_PAGE_FOR_A_LIMIT)
            size = max(max_items, wanted)
            size = min(size, options.size.maximum or size)
            arguments = set_in(options.size, arguments, size)
        if cursor and cursor.position is not None:
            if options is None:
                message = "This tool's paging has changed since the list was begun."
                raise ToolError("not_found", f"{message} Make the first call again.")
            arguments = set_in(options.position, arguments, cursor.position)
        is_numbered = options is not None and options.style != "cursor"
        if options and is_numbered and not cursor and count_in(options.position, arguments) is None:
            arguments = set_in(options.position, arguments, options.first)
            assumes_first = options.first_is_assumed
        return PageRequest(
            arguments=arguments,
            options=options,
            cursor=cursor,
            follows_links=stated is not False,
            max_items=max_items,
            assumes_first=assumes_first,
        )

    async def find_next(self, answered: Answered, send: Send) -> Paged:
        admitted = answered.admitted
        request, tool = admitted.page, admitted.tool
        if request is None:
            cursor = answered.reply.cursor if tool.risk == "read" else None
            return Paged(admitted, answered, _NO_STEP, cursor)
        reply, is_walk = answered.reply, bool(request.options or request.cursor)
        if not (is_walk or await off_loop_if_big(reply.size, may_speak_of_pages, reply)):
            return Paged(admitted, answered, _NO_STEP)  # Most reads.
        page, look = await _contents(answered), partial(_look, send, admitted)
        if not page.is_page:
            return Paged(admitted, answered, _NO_STEP)
        if request.options and request.assumes_first:
            from .numbering import first_page_number

            number = await first_page_number(page, look)
            # Where every page is empty, either numbering looks the same.
            if number == 0 or (number == 1 and page.items):
                settled = replace(request.options, first=number, first_is_assumed=False)
                self._settled[tool.name] = settled
            if number == 0:
                return await self.find_next(await send(admitted.at(None)), send)
            request = replace(request, doubts_first=number is None)
        walk = Walk(request, look)
        step = None
        if walk.doubts_offset(page) and tool.name not in self._usable_offsets:
            step = await self._check_offset(tool.name, page, request.position, look)
        step = step or await walk.after(page)
        return Paged(admitted, answered, step, step.cursor.to_json() if step.cursor else None)

    async def end_at(self, admitted: AdmittedCall, error: ToolError, send: Send) -> Paged:
        """Ends a list at a later page that the service does not give. Any other error is raised."""
        request = admitted.page
        if request and request.cursor:
            if error.code == "not_found":
                walk = Walk(request, partial(_look, send, admitted))
                return Paged(admitted, None, await walk.after_not_found(request.cursor))
            if error.is_in_reply:
                step = stop(f"the next page could not be read. {error.message}")
                return Paged(admitted, None, step)
        raise error

    async def _check_offset(
        self, tool: str, page: Contents, position: int, look: Look
    ) -> Step | None:
        """A stop, if the service's offset is not what its name suggests."""
        from .numbering import WRONG_OFFSETS, Offsets, offsets_of

        offsets = await offsets_of(page, position, look)
        if offsets in WRONG_OFFSETS:
            return stop(f"{WRONG_OFFSETS[offsets]} in the tool's `paging`.")
        if offsets is Offsets.USABLE:
            self._usable_offsets.add(tool)
        return None


async def _look(
    send: Send, admitted: AdmittedCall, cursor: Cursor, waits: bool = True
) -> Contents | ToolError:
    try:
        return await _contents(await send(admitted.at(cursor.to_json())))
    except ToolError as error:
        pause = error.details.get("retry_after") or 1
        if error.code != "rate_limited" or not waits or pause > _LONGEST_WAIT_TO_LOOK:
            return error
    await asyncio.sleep(pause)
    return await _look(send, admitted, cursor, waits=False)


async def _contents(answered: Answered) -> Contents:
    return await off_loop_if_big(answered.reply.size, _read_contents, answered)


def _read_contents(answered: Answered) -> Contents:
    request, views = answered.admitted.page, [answered.reply.data]
    if answered.data is not answered.reply.data:
        views.append(answered.data)
    options, cursor = (request.options, request.cursor) if request else (None, None)
    select = options and answered.admitted.tool.details.reply.select
    if select and not isinstance(answered.data, str):
        views.append(evaluate(select, answered.data))
    return Contents(answered.reply, views, options, cursor)
