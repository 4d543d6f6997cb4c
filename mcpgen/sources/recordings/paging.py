"""How a route pages, where the recording holds two pages of one list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from ...runtime.common.web.paging_names import (
    LOOSE_TOTALS,
    OFFSETS,
    PAGE_NUMBERS,
    SIZES,
    STARTS,
    TOTALS,
    folded,
)
from .calls import Call, FieldPath, leaves
from .privacy import PrivateValues

_DEEPEST = 3
_PAGE = re.compile(r"p|pn|pg|pi|cur(rent)?|.*(pag|seite|yema).*")
_SIZE = re.compile(r".*(size|limit|rows|length|count|per|max|num).*|n|ps|rn")
_CURSOR = re.compile(r"next|cursor|token|after|before|since|scroll|marker|last|from|continu|^max")
# Clocks and counters, which differ in every call.
_IDLE = re.compile(r"|t|ts|timestamp|nd|rand(om)?|nonce|draw|secho")


@dataclass(frozen=True)
class SeenPaging:
    kind: Literal["page", "offset", "cursor"]
    parameter: FieldPath
    items: FieldPath
    size: FieldPath | None = None
    first: int | None = None
    next: FieldPath | None = None


@dataclass(frozen=True)
class _Page:
    arguments: dict[FieldPath, str]
    reply: Any
    place: FieldPath
    items: list[Any]


def seen_paging(calls: list[Call], private: PrivateValues) -> SeenPaging | None:
    lists: dict[str, list[_Page]] = {}
    for call in calls:
        if page := _page(call):
            lists.setdefault(call.path, []).append(page)
    for pages in lists.values():
        for one, following in pairwise(pages):
            if found := _between(one, following, pages):
                paths = (*found.parameter, *found.items, *(found.next or ()), *(found.size or ()))
                if all(private.is_name(key) for key in paths if isinstance(key, str)):
                    return found
    return None


def _page(call: Call) -> _Page | None:
    arguments: dict[FieldPath, str] = {(name,): text for name, text in (*call.query, *call.fields)}
    arguments |= {path: str(value) for path, value in leaves(call.sent) if value is not None}
    given = {
        path: text for path, text in arguments.items() if text and not _IDLE.fullmatch(_name(path))
    }
    place, items = max(_lists(call.received, ()), key=lambda each: len(each[1]), default=((), []))
    return _Page(given, call.received, place, items) if items else None


def _lists(data: Any, path: FieldPath) -> Iterator[tuple[FieldPath, list[Any]]]:
    if isinstance(data, list):
        yield path, data
    elif isinstance(data, dict) and len(path) < _DEEPEST:
        for key, value in data.items():
            yield from _lists(value, (*path, key))


def _between(one: _Page, following: _Page, pages: list[_Page]) -> SeenPaging | None:
    paths = one.arguments.keys() | following.arguments.keys()
    changed = [path for path in paths if one.arguments.get(path) != following.arguments.get(path)]
    size = _size(following, len(one.items), [p for p in changed if _name(p) not in SIZES])
    changed = [path for path in changed if path != size]
    if len(changed) != 1 or any(item in one.items for item in following.items):
        return None
    [path] = changed
    before, after = one.arguments.get(path), following.arguments.get(path, "")
    if counted := _counted(path, before, after, one, following):
        kind, first = counted
        if any(page.arguments.get(path) == "0" for page in pages):
            first = 0
        return SeenPaging(kind, path, one.place, size, first)
    if source := _cursor_source(path, after, one):
        return SeenPaging("cursor", path, one.place, size, next=source)
    return None


def _counted(
    path: FieldPath, before: str | None, after: str, one: _Page, following: _Page
) -> tuple[Literal["page", "offset"], int | None] | None:
    if not all(re.fullmatch(r"[0-9]{1,9}", text) for text in (before or "0", after)):
        return None
    name, length, position = _name(path), len(one.items), int(after)
    is_named = name in PAGE_NUMBERS | OFFSETS | STARTS or bool(_PAGE.fullmatch(name))
    # A filter such as `category` may go from 1 to 2 as well, but then the total changes.
    is_one_list = _total(one) == _total(following) > length
    if not (is_named or is_one_list) or name.endswith("id"):
        return None
    starts = (0, 1) if before is None else (int(before),)
    if position - 1 in starts and (length > 1 or name not in OFFSETS | STARTS):
        return "page", None
    if position - length in starts and length > 1 and position % length <= 1:
        return "offset", position % length
    return None


def _cursor_source(path: FieldPath, value: str, page: _Page) -> FieldPath | None:
    last = (*page.place, len(page.items) - 1)
    found = []
    for source, held in leaves(page.reply):
        if str(held) != value:
            continue
        if all(isinstance(key, str) for key in source):
            if _CURSOR.search(_name(path)) or _CURSOR.search(_name(source)):
                found.append(source)
        elif source[: len(last)] == last and _CURSOR.search(_name(path)):
            found.append((*page.place, -1, *source[len(last) :]))
    return min(found, key=lambda each: (-1 in each, "next" not in _name(each)), default=None)


def _size(page: _Page, length: int, changed: list[FieldPath]) -> FieldPath | None:
    sizes = [
        path
        for path, text in page.arguments.items()
        if path not in changed
        and (_name(path) in SIZES or (text == str(length) and _SIZE.fullmatch(_name(path))))
    ]
    return sizes[0] if len(sizes) == 1 else None


def _total(page: _Page) -> int:
    totals = (
        value
        for path, value in leaves(page.reply)
        if all(isinstance(key, str) for key in path) and _name(path) in TOTALS | LOOSE_TOTALS
    )
    return next((total for total in totals if isinstance(total, int)), 0)


def _name(path: FieldPath) -> str:
    return folded(str(path[-1])) if path else ""
