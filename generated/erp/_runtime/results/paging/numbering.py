"""Finds out from the service what its page numbers or offsets count, and from where."""

from enum import Enum, auto
from typing import Any

from ...common.errors import ToolError
from ...model.cursor import Cursor
from .contents import Contents
from .walk import Look

_ITEMS_COMPARED = 100


class Offsets(Enum):
    USABLE = auto()
    FROM_ONE = auto()
    PAGES = auto()
    UNSETTLED = auto()


WRONG_OFFSETS = {
    Offsets.PAGES: "the service's offset counts pages. Ask the user to change `offset` to `page`",
    Offsets.FROM_ONE: "the service's offset counts from 1. Ask the user to set `first: 1`",
}


async def offsets_of(page: Contents, position: int, look: Look) -> Offsets:
    """An offset that counts items moves a page by one item. One that counts pages replaces it."""
    for step in (1, 2):
        moved = await look(Cursor(position=position + step))
        if isinstance(moved, ToolError):  # Some services take only multiples of the page size.
            return Offsets.USABLE if _is_refusal(moved) else Offsets.UNSETTLED
        if moved.items == page.items:
            continue
        if _overlap(page, moved):
            is_shifted = step == 2 and position == 0 and moved.items[0] == page.items[1]
            return Offsets.FROM_ONE if is_shifted else Offsets.USABLE
        if not moved.items:
            return Offsets.UNSETTLED
        # Items that differ in each reply, as by a signed address, never overlap.
        again = await look(Cursor(position=position))
        is_steady = isinstance(again, Contents) and _overlap(page, again)
        return Offsets.PAGES if is_steady else Offsets.UNSETTLED
    # It is rounded down to a whole page, or ignored, which the walk notices by itself.
    return Offsets.USABLE


async def first_page_number(page_one: Contents, look: Look) -> int | None:
    """None if the service's answers do not settle it.

    Page 0 alone would not tell: some services answer it with their last page, or with all rows.
    """
    if page_one.signs.total == len(page_one.items):
        return 1
    unnumbered = await look(Cursor())
    default = None if isinstance(unnumbered, ToolError) else unnumbered.items
    if default is not None and _start_alike(default, page_one.items):
        return 1
    zero = await look(Cursor(position=0))
    if isinstance(zero, ToolError):
        return 1 if _is_refusal(zero) else None
    if not zero.items or _start_alike(zero.items, page_one.items):
        return 1
    if not page_one.items or _start_alike(zero.items, default or []):
        return 0
    if default is None and len(zero.items) >= len(page_one.items):
        # The number is required. A service that counts back from its end would have a page -1.
        below = await look(Cursor(position=-1))
        if _is_refusal(below) if isinstance(below, ToolError) else not below.items:
            return 0
    return None


def _overlap(one: Contents, other: Contents) -> bool:
    """Pages that lie an item or two apart overlap at their starts."""
    start = one.items[:_ITEMS_COMPARED]
    return any(item in start for item in other.items[:_ITEMS_COMPARED])


def _start_alike(one: list[Any], other: list[Any]) -> bool:
    shared = min(len(one), len(other))
    return one[:shared] == other[:shared] if shared else one == other


def _is_refusal(error: ToolError) -> bool:
    """Page 0 makes a negative offset, on which many services fail with a 500."""
    return error.code in ("not_found", "upstream_error", "invalid_arguments")
