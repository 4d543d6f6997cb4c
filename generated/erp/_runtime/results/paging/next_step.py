"""Whether another page follows, as far as one reply tells."""

from msgspec.structs import replace

from ...common.paths import get_path
from ...common.web.paging_names import POSITIONS, folded
from ...contract.details import Paging
from ...model.cursor import Cursor, digest_of
from ...model.page_request import PageRequest, Step, count_in
from .contents import Contents
from .signs import Signs

_MOST_EMPTY_PAGES = 25
CHECK = "Ask the user to check the tool's `paging` in the overlay."
DOUBT = "it begins at page 1, and the service may count from 0. Ask the user to set `paging.first`."


def stop(reason: str, *, keeps_items: bool = True) -> Step:
    return Step(incomplete=f"The list may not be whole: {reason}", keeps_items=keeps_items)


class StepReader:
    def __init__(self, request: PageRequest) -> None:
        self._request = request
        self._options = request.options
        self._cursor = request.cursor

    def next(self, page: Contents) -> Step:
        options, before = self._options, self._cursor or self._start()
        asked_by = before.link or (
            get_path(self._request.arguments, options.position.path) if options else None
        )
        past = before.past(
            len(page.items), page.digest, str(asked_by), page.place, is_list=page.is_list
        )
        past = replace(past, outcome=page.outcome)
        if reads_as_error(page, before):
            return stop("the reply for the next page reads as an error.", keeps_items=False)
        is_silent = not (page.is_list or page.link_query or page.signs != Signs())
        if before.is_promised and before.expects_list and is_silent:
            return stop("the service's reply for the next page holds no list.")
        if options is None or before.link or (options.guessed and page.link_query):
            if self._request.follows_links and page.link_query:
                return self._by_token(page, replace(past, link=page.link_query))
            if options and self._has_spent_size(options, page, past):
                return Step(replace(past, position=options.first + (past.passed or 0)))
            return self.end(page, past, has_own_way=not self._request.follows_links)
        if page.misses_items:
            return stop(f"`items: {options.items}` matches nothing in the reply. {CHECK}")
        if options.style == "cursor":
            return self._by_cursor(options, page, past)
        return self._by_number(options, page, past)

    def _start(self) -> Cursor:
        options = self._options
        if options and options.style == "offset":
            return Cursor(passed=max(self._request.position - options.first, 0))
        if options and options.style == "page":
            is_first = count_in(options.position, self._request.arguments) == options.first
            is_first &= self._request.assumes_first or not options.first_is_assumed
        elif options:
            is_first = not get_path(self._request.arguments, options.position.path)
        else:
            given = (
                value
                for name, value in self._request.arguments.items()
                if folded(name) in POSITIONS
            )
            is_first = all(value in (None, "", 0, 1, "0", "1") for value in given)
        return Cursor(passed=0 if is_first else None, doubts_first=self._request.doubts_first)

    def _has_spent_size(self, options: Paging, page: Contents, past: Cursor) -> bool:
        """OData's links stop at the `$top` that was asked for, though the list goes on."""
        if options.style != "offset" or not options.size or folded(options.size.name) != "top":
            return False
        total = page.signs.total
        return bool(page.items) and (total is None or (past.passed or 0) < total)

    def _by_token(self, page: Contents, following: Cursor) -> Step:
        """For a link or a cursor. Some services give one on their last, empty page too."""
        signs, is_empty = page.signs, page.is_list and not page.items
        is_repeated = following.has_seen(digest_of(following.link or str(following.position)))
        has_all = signs.total is not None and (following.passed or 0) >= signs.total
        if is_empty and not signs.has_more and (is_repeated or has_all or signs.has_more is False):
            return self.end(page, following, has_own_way=True)
        is_new = not (self._cursor and self._cursor.has_seen(page.digest))
        if is_repeated and is_new and (has_all or signs.has_more is False):
            return Step()
        if is_repeated:
            return stop("the service leads back to a page that it has already given.")
        return self._on(page, replace(following, is_promised=True))

    def _by_cursor(self, options: Paging, page: Contents, past: Cursor) -> Step:
        if page.signs.has_more is False:
            return self.end(page, past, has_own_way=True)
        if (token := page.next_token(options)) is not None:
            return self._by_token(page, replace(past, position=token))
        if not page.lacks(options.next):
            return self.end(page, past, has_own_way=True)
        if page.link_query:
            return self._by_token(page, replace(past, link=page.link_query))
        end = self.end(page, past, has_own_way=False)
        # Many services leave the field out of their last page, so only a full page is suspect.
        is_full = len(page.items) >= (self._request.asked_size or self._request.max_items)
        if not self._cursor and (end.incomplete or (is_full and page.signs.total is None)):
            reason = f"`next: {options.next}` matches nothing in the reply"
            return stop(f"{reason}{_shown(page, past.passed, ', though ')}. {CHECK}")
        return end

    def _by_number(self, options: Paging, page: Contents, past: Cursor) -> Step:
        signs, count = page.signs, len(page.items)
        skipped = self._request.position - options.first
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
            return stop(f"the reply has no list in which to count items. {CHECK}")
        # How far an empty page moves an offset is known only if the service gave full ones.
        is_lost = (
            options.style == "offset" and not count and past.length != self._request.asked_size
        )
        if not goes_on or is_lost:
            if past.passed is None and options.style == "offset":
                past = replace(past, passed=reached)
            elif past.passed is None and self._request.asked_size:  # At most so many.
                past = replace(
                    past, passed=skipped * max(past.length, self._request.asked_size) + count
                )
            return self.end(page, past, has_own_way=True)
        is_promised = bool(signs.has_more or (signs.total and past.passed is not None))
        following = replace(past, position=self._request.position, is_promised=is_promised)
        return self._on(page, self.numbered(following, page))

    def numbered(self, cursor: Cursor, page: Contents) -> Cursor:
        """One page further."""
        is_offset = self._options is not None and self._options.style == "offset"
        size = (len(page.items) or cursor.length) if is_offset else 1
        return replace(cursor, position=cursor.position + size)

    def _on(self, page: Contents, following: Cursor) -> Step:
        if following.empty_pages >= _MOST_EMPTY_PAGES and not page.is_text:
            return stop(f"the service sent {_MOST_EMPTY_PAGES} empty pages in a row.")
        return Step(following)

    def end(self, page: Contents, past: Cursor, *, has_own_way: bool) -> Step:
        """`has_own_way` is true if the reply's links and tokens are not what the walk goes by."""
        is_walk = self._cursor is not None or self._options is not None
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
            return stop(DOUBT)
        return Step()

    def _lacks_pages(self, page: Contents, past: Cursor) -> bool:
        """By the reply's count of pages, where it has no better sign."""
        signs = page.signs
        is_offset = self._options is not None and self._options.style == "offset"
        if is_offset or past.passed is None or (signs.total, signs.has_more) != (None, None):
            return False
        return past.passed > 0 and past.pages < (signs.pages or 0)


def _shown(page: Contents, given: int | None, lead: str = "") -> str:
    """What the reply says that speaks of further items, if anything."""
    signs = page.signs
    if signs.total is not None and given is not None and given < signs.total:
        return f"{lead}the service counts {signs.total} items and has given {given}"
    return f"{lead}{signs.flag}" if signs.has_more else ""


def reads_as_error(page: Contents, before: Cursor) -> bool:
    """Many services answer 200 when a session expires, with another code and no items."""
    if (page.is_list and page.items) or not before.expects_list:
        return False
    # An error's total is often 0, which says nothing once items have been given.
    total, passed = page.signs.total, before.passed or 0
    is_counted = total is not None and (0 < total <= passed or total == before.length == 0)
    shows_its_place = is_counted or page.link_query or page.signs.has_more is not None
    return before.outcome not in (None, page.outcome) and not shows_its_place
