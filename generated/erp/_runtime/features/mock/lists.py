"""Makes a sample the only page of its list, so that a walk ends."""

import re
from typing import Any

from ...common.paths import get_path, with_path
from ...common.web import paging_names as names
from ...contract.details import Paging
from ...contract.requests import Arguments
from ...results.paging.lists import likeliest_list
from ...results.paging.signs import as_count
from .conditions import holds, with_outcome, with_value

_NEXT = re.compile("(odata)?next(link|page|href)?|(is)?truncated")
_IS_LAST = ("last", "islast", "islastpage")


def as_only_page(data: Any, paging: Paging | bool, arguments: Arguments) -> Any:
    options = paging if isinstance(paging, Paging) else None
    if listed := likeliest_list([data]):
        total = len(listed.items)
        data = _without_more(data, total, is_record=_has_id(data) and not options)
        items = listed.items[_passed(options, arguments, total) :]
        data = with_path(data, listed.path, items) if listed.path else items
        if options and options.total and holds(data, options.total):
            data = with_value(data, options.total, total)
    if options and options.next and holds(data, options.next):
        data = with_value(data, options.next, None)
    return with_outcome(data, options.has_more, False) if options and options.has_more else data


def _has_id(data: Any) -> bool:
    return isinstance(data, dict) and "id" in map(names.folded, data)


def _passed(options: Paging | None, arguments: Arguments, total: int) -> int:
    """How many items lie before the page that is asked for."""
    if options is None:
        given = {names.folded(name): as_count(value) or 0 for name, value in arguments.items()}
        is_later = any(given.get(name, 0) > 1 for name in names.PAGE_NUMBERS)
        return total if is_later else max(given.get(name, 0) for name in names.OFFSETS)
    position = get_path(arguments, options.position.path)
    if options.style == "cursor":
        return total if position else 0
    ahead = max((as_count(position) or 0) - options.first, 0)
    return ahead if options.style == "offset" else ahead * total


def _without_more(data: Any, total: int, *, is_record: bool) -> Any:
    """A record's own `total` or `count` is no sign of further pages."""
    if not isinstance(data, dict):
        return data
    page = {}
    for name, value in data.items():
        key = names.folded(name)
        if names.HAS_MORE.fullmatch(key) or _NEXT.fullmatch(key) or key in names.NEXT_TOKENS:
            value = value if isinstance(value, list) else False if isinstance(value, bool) else None
        elif key in _IS_LAST and isinstance(value, bool):
            value = True
        elif as_count(value) is not None:
            if key in names.TOTALS or (key in names.LOOSE_TOTALS and not is_record):
                value = type(value)(total)
            elif key in names.PAGE_COUNTS:
                value = type(value)(1)
        page[name] = _without_more(value, total, is_record=is_record or _has_id(value))
    return page
