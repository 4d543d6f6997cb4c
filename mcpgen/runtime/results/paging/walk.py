"""One step of a walk: which page to ask for, and whether another follows it."""

import dataclasses
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from ...common.errors import ToolError
from ...common.paging_names import POSITIONS, folded
from ...common.paths import get_path
from ...contract.requests import Arguments
from .contents import Contents
from .cursor import Cursor
from .options import Options
from .signs import Signs

Look = Callable[[Cursor], Awaitable[Contents | ToolError]]
"""Fetches another page of the same call, which the caller does not get."""
_MOST_EMPTY_PAGES = 25
_CHECK = "Ask the user to check the tool's `paging` in the overlay."
_DOUBT = (
    "it begins at page 1, and the service may count from 0. Ask the user to set `paging.first`."
)


@dataclasses.dataclass(frozen=True, slots=True)
class Step:
    cursor: Cursor | None = None
    incomplete: str | None = None
    """Why the walk stops, though the list may go on."""
    keeps_items: bool = True
    warning: str | None = None


def stop(reason: str, *, keeps_items: bool = True) -> Step:
    return Step(incomplete=f"The list may not be whole: {reason}", keeps_items=keeps_items)


class Walk:
    def __init__(
        self, options: Options | None, cursor: Cursor | None, *, follows_links: bool, max_items: int
    ) -> None:
        self.options = options
        self.cursor = cursor
        """None for the page that the caller asked for."""
        self.assumes_first = False
        """Whether that page was taken to be number 1, without evidence."""
        self.doubts_first = False
        self._follows_links = follows_links
        self._max_items = max_items
        self._arguments: Arguments = {}

    def aim(self, arguments: Arguments) -> Arguments:
        """The arguments for this page."""
        options, cursor = self.options, self.cursor
        if options and options.size and options.size.count_in(arguments) is None:
            size = min(self._max_items, options.size.maximum or self._max_items)
            arguments = options.size.set_in(arguments, size)
        if cursor and cursor.position is not None:
            if options is None:
                message = "This tool's paging has changed since the list was begun."
                raise ToolError("not_found", f"{message} Make the first call again.")
            arguments = options.position.set_in(arguments, cursor.position)
        is_numbered = options is not None and options.style != "cursor"
        if options and is_numbered and not cursor and options.position.count_in(arguments) is None:
            arguments = options.position.set_in(arguments, options.first)
            self.assumes_first = options.first_is_assumed
        self._arguments = arguments
        return arguments

    def doubts_offset(self, page: Contents) -> bool:
        """Whether the list would go on by an offset that only its name vouches for."""
        options, count = self.options, len(page.items)
        if self.cursor or not (options and options.guessed and options.style == "offset"):
            return False
        is_whole = page.signs.has_more is False or page.signs.total == count
        return count > 1 and not (options.offset_is_checked or page.link_query or is_whole)

    async def after(self, page: Contents, look: Look) -> Step:
        before = self.cursor
        if before and before.expects_list and page.is_text:
            reason = "the service sent text, such as a login page, in place of the next page."
            return stop(reason, keeps_items=False)
        step = self._next(page)
        if step.incomplete and not (before or self.options):
            return Step(incomplete=step.incomplete, warning=step.incomplete)
        if self.doubts_first:
            step = dataclasses.replace(step, warning=f"The list may lack its start: {_DOUBT}")
        if before and page.items and before.has_seen(page.items):
            return await self._after_repeat(before, page, step, look)
        if step.cursor and self._may_be_only_page(page, step.cursor):
            ahead = await look(step.cursor)
            if _is_past_the_end(ahead):
                return self._end(page, step.cursor, has_own_way=True)
            if _repeats(ahead, step.cursor) and page.items and not self._counts_from_zero:
                return await self._unless_stuck(step, self._numbered(step.cursor, page), look)
        return step

    async def after_not_found(self, cursor: Cursor, look: Look) -> Step:
        """Many services answer 404 for the page after the last."""
        options = self.options
        if options and options.style != "cursor" and not (cursor.is_promised or cursor.link):
            size = cursor.length if options.style == "offset" else 1
            ahead = await look(replace(cursor, position=cursor.position + size))
            if _is_past_the_end(ahead) or _repeats(ahead, cursor):
                return Step()
        return stop("the service answered 404 for the next page.")

    def _next(self, page: Contents) -> Step:
        options, before = self.options, self.cursor or self._start()
        asked_by = before.link or (
            get_path(self._arguments, options.position.path) if options else None
        )
        past = before.past(page.items, str(asked_by), page.place, is_list=page.is_list)
        past = replace(past, outcome=page.outcome)
        if _reads_as_error(page, before):
            return stop("the reply for the next page reads as an error.", keeps_items=False)
        is_silent = not (page.is_list or page.link_query or page.signs != Signs())
        if before.is_promised and before.expects_list and is_silent:
            return stop("the service's reply for the next page holds no list.")
        if options is None or before.link or (options.guessed and page.link_query):
            if self._follows_links and page.link_query:
                return self._by_token(page, replace(past, link=page.link_query))
            if options and self._has_spent_size(options, page, past):
                return Step(replace(past, position=options.first + (past.passed or 0)))
            return self._end(page, past, has_own_way=not self._follows_links)
        if page.misses_items:
            return stop(f"`items: {options.items}` matches nothing in the reply. {_CHECK}")
        if options.style == "cursor":
            return self._by_cursor(options, page, past)
        return self._by_number(options, page, past)

    def _start(self) -> Cursor:
        options = self.options
        if options and options.style == "offset":
            return Cursor(passed=max(self.position - options.first, 0))
        if options and options.style == "page":
            is_first = options.position.count_in(self._arguments) == options.first
            is_first &= self.assumes_first or not options.first_is_assumed
        elif options:
            is_first = not get_path(self._arguments, options.position.path)
        else:
            given = (value for name, value in self._arguments.items() if folded(name) in POSITIONS)
            is_first = all(value in (None, "", 0, 1, "0", "1") for value in given)
        return Cursor(passed=0 if is_first else None, doubts_first=self.doubts_first)

    def _has_spent_size(self, options: Options, page: Contents, past: Cursor) -> bool:
        """OData's links stop at the `$top` that was asked for, though the list goes on."""
        if options.style != "offset" or not options.size or folded(options.size.name) != "top":
            return False
        total = page.signs.total
        return bool(page.items) and (total is None or (past.passed or 0) < total)

    def _by_token(self, page: Contents, following: Cursor) -> Step:
        """For a link or a cursor. Some services give one on their last, empty page too."""
        signs, is_empty = page.signs, page.is_list and not page.items
        is_repeated = following.has_seen(following.link or str(following.position))
        has_all = signs.total is not None and (following.passed or 0) >= signs.total
        if is_empty and not signs.has_more and (is_repeated or has_all or signs.has_more is False):
            return self._end(page, following, has_own_way=True)
        is_new = not (self.cursor and self.cursor.has_seen(page.items))
        if is_repeated and is_new and (has_all or signs.has_more is False):
            return Step()
        if is_repeated:
            return stop("the service leads back to a page that it has already given.")
        return self._on(page, replace(following, is_promised=True))

    def _by_cursor(self, options: Options, page: Contents, past: Cursor) -> Step:
        if page.signs.has_more is False:
            return self._end(page, past, has_own_way=True)
        if (token := page.next_token(options)) is not None:
            return self._by_token(page, replace(past, position=token))
        if not page.lacks(options.next):
            return self._end(page, past, has_own_way=True)
        if page.link_query:
            return self._by_token(page, replace(past, link=page.link_query))
        end = self._end(page, past, has_own_way=False)
        # Many services leave the field out of their last page, so only a full page is suspect.
        is_full = len(page.items) >= (self._asked_size or self._max_items)
        if not self.cursor and (end.incomplete or (is_full and page.signs.total is None)):
            reason = f"`next: {options.next}` matches nothing in the reply"
            return stop(f"{reason}{_shown(page, past.passed, ', though ')}. {_CHECK}")
        return end

    def _by_number(self, options: Options, page: Contents, past: Cursor) -> Step:
        signs, count = page.signs, len(page.items)
        skipped = self.position - options.first
        # A lower bound, where the walk did not begin at the first page.
        reached = (skipped if options.style == "offset" else skipped * past.length) + count
        reached = reached if past.passed is None else past.passed
        if signs.has_more is not None:
            goes_on = signs.has_more
        elif signs.total is not None and reached <= signs.total:
            goes_on = count > 0 and reached < signs.total
        else:
            is_announced = page.has_link or bool(signs.token) or self._lacks_pages(page, past)
            goes_on = count > 0 and (count >= past.length or is_announced)
        if not goes_on and page.hides_items:
            return stop(f"the reply has no list in which to count items. {_CHECK}")
        # How far an empty page moves an offset is known only if the service gave full ones.
        is_lost = options.style == "offset" and not count and past.length != self._asked_size
        if not goes_on or is_lost:
            if past.passed is None and options.style == "offset":
                past = replace(past, passed=reached)
            elif past.passed is None and self._asked_size:  # At most so many.
                past = replace(past, passed=skipped * max(past.length, self._asked_size) + count)
            return self._end(page, past, has_own_way=True)
        is_promised = bool(signs.has_more or (signs.total and past.passed is not None))
        following = replace(past, position=self.position, is_promised=is_promised)
        return self._on(page, self._numbered(following, page))

    def _numbered(self, cursor: Cursor, page: Contents) -> Cursor:
        """One page further."""
        is_offset = self.options is not None and self.options.style == "offset"
        size = (len(page.items) or cursor.length) if is_offset else 1
        return replace(cursor, position=cursor.position + size)

    def _on(self, page: Contents, following: Cursor) -> Step:
        if following.empty_pages >= _MOST_EMPTY_PAGES and not page.is_text:
            return stop(f"the service sent {_MOST_EMPTY_PAGES} empty pages in a row.")
        return Step(following)

    def _end(self, page: Contents, past: Cursor, *, has_own_way: bool) -> Step:
        """`has_own_way` is true if the reply's links and tokens are not what the walk goes by."""
        is_walk = self.cursor is not None or self.options is not None
        shown = _shown(page, past.passed if is_walk else len(page.items))
        if page.has_link and not has_own_way:
            reason = "the service's link to its next page is not to this operation's address"
            return stop(f"{reason}, so it is not followed{shown and ', and '}{shown}.")
        if not shown and page.signs.token and page.signs.has_more is None and not has_own_way:
            shown = f"the reply has a {page.signs.token}"
        if not shown and self._lacks_pages(page, past):
            shown = f"the service counts {page.signs.pages} pages and has given {past.pages}"
        if shown and is_walk:
            return stop(f"it ends here, though {shown}.")
        if shown:
            return stop(
                f"{shown}. Ask for other pages by the tool's arguments, or narrow the call."
            )
        if past.doubts_first and page.signs.total is None:
            return stop(_DOUBT)
        return Step()

    def _lacks_pages(self, page: Contents, past: Cursor) -> bool:
        """By the reply's count of pages, where it has no better sign."""
        signs = page.signs
        is_offset = self.options is not None and self.options.style == "offset"
        if is_offset or past.passed is None or (signs.total, signs.has_more) != (None, None):
            return False
        return past.passed > 0 and past.pages < (signs.pages or 0)

    async def _after_repeat(self, before: Cursor, page: Contents, step: Step, look: Look) -> Step:
        """Equal pages may be the data, or a service that is stuck or has started over."""
        is_numbered = self.options and self.options.style != "cursor" and before.link is None
        if is_numbered and self._counts_from_zero and before.position == 1 and before.passed:
            warning = "Page 1 equals page 0 and is left out, as if pages counted from 1."
            following = replace(before, position=2)
            return Step(following, keeps_items=False, warning=f"{warning} {_CHECK}")
        if is_numbered and page.signs.has_more is not False:
            ahead = self._numbered(before, page)
        elif step.cursor:
            ahead = step.cursor
        else:
            return Step(incomplete=step.incomplete, keeps_items=not step.incomplete)
        return await self._unless_stuck(step, ahead, look)

    async def _unless_stuck(self, step: Step, ahead: Cursor, look: Look) -> Step:
        third = await look(ahead)
        is_last = _is_past_the_end(third)
        goes_on = isinstance(third, Contents) and not is_last and not _repeats(third, ahead)
        if goes_on or (is_last and ahead.is_promised):
            return step
        reason = "the service repeats a page. Either the list ends here, or its paging has failed."
        return stop(reason, keeps_items=self.cursor is None)

    def _may_be_only_page(self, page: Contents, following: Cursor) -> bool:
        """A short first page may be the only one, or the most that the service gives."""
        if self.cursor or following.is_promised:
            return False
        if page.signs.total is not None:  # A walk from the middle may begin at the last page.
            skipped = self.position - self.options.first if self.options else 0
            if skipped * (self._asked_size or 0) + len(page.items) != page.signs.total:
                return False
        is_guessed = self.options is not None and self.options.guessed
        return len(page.items) < (self._asked_size or (self._max_items if is_guessed else 0))

    @property
    def position(self) -> int:
        return (self.options and self.options.position.count_in(self._arguments)) or 0

    @property
    def _asked_size(self) -> int | None:
        size = self.options.size if self.options else None
        return size.count_in(self._arguments) if size else None

    @property
    def _counts_from_zero(self) -> bool:
        return self.options is not None and (self.options.style, self.options.first) == ("page", 0)


def _shown(page: Contents, given: int | None, lead: str = "") -> str:
    """What the reply says that speaks of further items, if anything."""
    signs = page.signs
    if signs.total is not None and given is not None and given < signs.total:
        return f"{lead}the service counts {signs.total} items and has given {given}"
    return f"{lead}{signs.flag}" if signs.has_more else ""


def _reads_as_error(page: Contents, before: Cursor) -> bool:
    """Many services answer 200 when a session expires, with another code and no items."""
    if (page.is_list and page.items) or not before.expects_list:
        return False
    is_counted = page.signs.total is not None and (before.passed or 0) >= page.signs.total
    shows_its_place = is_counted or page.link_query or page.signs.has_more is not None
    return before.outcome not in (None, page.outcome) and not shows_its_place


def _is_past_the_end(page: Contents | ToolError) -> bool:
    if isinstance(page, ToolError):
        return page.code == "not_found"
    return not (page.items or page.is_text or page.signs.has_more)


def _repeats(page: Contents | ToolError, cursor: Cursor) -> bool:
    return isinstance(page, Contents) and bool(page.items) and cursor.has_seen(page.items)
