"""Checks what a reply says of the next page, by fetching further pages where it is in doubt."""

from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from ...common.errors import ToolError
from ...model.cursor import Cursor
from ...model.page_request import PageRequest, Step
from .contents import Contents
from .next_step import CHECK, DOUBT, StepReader, reads_as_error, stop

Look = Callable[[Cursor], Awaitable[Contents | ToolError]]
"""Fetches another page of the same call, which the caller does not get."""


class Walk:
    def __init__(self, request: PageRequest, look: Look) -> None:
        self._request = request
        self._options = request.options
        self._cursor = request.cursor
        self._look = look
        self._reader = StepReader(request)

    def doubts_offset(self, page: Contents) -> bool:
        """Whether the list would go on by an offset that only its name vouches for."""
        options, count = self._options, len(page.items)
        if self._cursor or not (options and options.guessed and options.style == "offset"):
            return False
        is_whole = page.signs.has_more is False or page.signs.total == count
        return count > 1 and not (page.link_query or is_whole)

    async def after(self, page: Contents) -> Step:
        before = self._cursor
        if before and before.expects_list and page.is_text:
            reason = "the service sent text, such as a login page, in place of the next page."
            return stop(reason, keeps_items=False)
        step = self._reader.next(page)
        if step.incomplete and not (before or self._options):
            return Step(incomplete=step.incomplete, warning=step.incomplete)
        if self._request.doubts_first:
            step = replace(step, warning=f"The list may lack its start: {DOUBT}")
        if before and page.items and before.has_seen(page.digest):
            return await self._after_repeat(before, page, step)
        if step.cursor and self._may_be_only_page(page, step.cursor):
            ahead = await self._look(step.cursor)
            if _is_past_the_end(ahead, step.cursor):
                return self._reader.end(page, step.cursor, has_own_way=True)
            if _repeats(ahead, step.cursor) and page.items and not self._counts_from_zero:
                return await self._unless_stuck(step, self._reader.numbered(step.cursor, page))
        return step

    async def after_not_found(self, cursor: Cursor) -> Step:
        """Many services answer 404 for the page after the last."""
        options = self._options
        if options and options.style != "cursor" and not (cursor.is_promised or cursor.link):
            size = cursor.length if options.style == "offset" else 1
            ahead = await self._look(replace(cursor, position=cursor.position + size))
            if _is_past_the_end(ahead, cursor) or _repeats(ahead, cursor):
                return Step()
        return stop("the service answered 404 for the next page.")

    async def _after_repeat(self, before: Cursor, page: Contents, step: Step) -> Step:
        """Equal pages may be the data, or a service that is stuck or has started over."""
        is_numbered = self._options and self._options.style != "cursor" and before.link is None
        if is_numbered and self._counts_from_zero and before.position == 1 and before.passed:
            warning = "Page 1 equals page 0 and is left out, as if pages counted from 1."
            following = replace(before, position=2)
            return Step(following, keeps_items=False, warning=f"{warning} {CHECK}")
        if is_numbered and page.signs.has_more is not False:
            ahead = self._reader.numbered(before, page)
        elif step.cursor:
            ahead = step.cursor
        else:
            return Step(incomplete=step.incomplete, keeps_items=not step.incomplete)
        return await self._unless_stuck(step, ahead)

    async def _unless_stuck(self, step: Step, ahead: Cursor) -> Step:
        third = await self._look(ahead)
        is_last = _is_past_the_end(third, ahead)
        is_page = isinstance(third, Contents) and not reads_as_error(third, ahead)
        goes_on = is_page and not is_last and not _repeats(third, ahead)
        if goes_on or (is_last and ahead.is_promised):
            return step
        reason = "the service repeats a page. Either the list ends here, or its paging has failed."
        return stop(reason, keeps_items=self._cursor is None)

    def _may_be_only_page(self, page: Contents, following: Cursor) -> bool:
        """A short first page may be the only one, or the most that the service gives."""
        if self._cursor or following.is_promised:
            return False
        if page.signs.total is not None:  # A walk from the middle may begin at the last page.
            skipped = self._request.position - self._options.first if self._options else 0
            if skipped * (self._request.asked_size or 0) + len(page.items) != page.signs.total:
                return False
        is_guessed = self._options is not None and self._options.guessed
        return len(page.items) < (
            self._request.asked_size or (self._request.max_items if is_guessed else 0)
        )

    @property
    def _counts_from_zero(self) -> bool:
        return self._options is not None and (
            self._options.style,
            self._options.first,
        ) == ("page", 0)


def _is_past_the_end(page: Contents | ToolError, before: Cursor) -> bool:
    if isinstance(page, ToolError):
        return page.code == "not_found"
    return not (page.items or page.is_text or page.signs.has_more or reads_as_error(page, before))


def _repeats(page: Contents | ToolError, cursor: Cursor) -> bool:
    return isinstance(page, Contents) and bool(page.items) and cursor.has_seen(page.digest)
