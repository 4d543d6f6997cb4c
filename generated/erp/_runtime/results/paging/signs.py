"""What a reply says of the rest of its list, in fields and headers that no overlay names."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...common.paths import get_path
from ...common.web.paging_names import (
    HAS_MORE,
    LOOSE_TOTALS,
    NEXT_TOKENS,
    PAGE_COUNTS,
    POSITIONS,
    SIZES,
    TOTALS,
    folded,
)
from ..trimming import lists_in
from .lists import Listed

_NO_TOKEN = ("", "0", "-1", "False", "None", "null")
_IS_LAST = ("last", "islast", "islastpage")
_IS_CUT = ("truncated", "istruncated")
_SIGNS = TOTALS.union(
    LOOSE_TOTALS, PAGE_COUNTS, NEXT_TOKENS, _IS_LAST, _IS_CUT, ("contentrange", "next")
)
_ABOUT_PAGES = re.compile(".*(meta|metadata|paging|pagination)|page|pages|pager|pageinfo|cursors?")
_PARTS_OF_A_RECORD = re.compile("(.*(order|invoice|cart))?(lines?|lineitems?)|(order|cart)items?")
_WRAPPER_FIELDS = re.compile(
    "ok|success|status|state|code|msg|message|errors?|err(or)?(code|msg|message)|result(code)?"
    "|(request|trace)id|timestamp|took|query|object|kind|type|url|href|self|next|prev|previous"
)
_OUTCOME = re.compile("ok|success|status|code|errors?|err(or)?(code|no)|(result|ret|status)code")
_REMARK = re.compile("(err|error)?(msg|message)|detail")
_RANGE_OF_ITEMS = re.compile(r"(?!bytes)(?:\w+[ =])?[0-9]+-[0-9]+/([0-9]+)")
_PAGING_FIELDS = POSITIONS - {"start", "startat"} | SIZES - {"size"} | {"pages", "totalpages"}


@dataclass(slots=True)
class Signs:
    total: int | None = None
    pages: int | None = None
    has_more: bool | None = None
    flag: str = ""
    """The field that `has_more` is from, with its value."""
    token: str | None = None
    """The name of a field that holds the next page's token."""


def is_token(value: Any) -> bool:
    return not isinstance(value, dict | list) and str(value) not in _NO_TOKEN


def as_count(value: Any) -> int | None:
    text = str(value).removesuffix(".0")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else None


def as_flag(value: Any) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())


def may_be_sign(name: str) -> bool:
    """Whether `read_signs` may read a field or header of this name."""
    return _key(name) in _SIGNS or bool(HAS_MORE.fullmatch(_key(name)))


def _key(name: str) -> str:
    return folded(name).removeprefix("x").removeprefix("pagination")


def read_signs(data: Any, listed: Listed, headers: Mapping[str, str]) -> Signs:
    signs = Signs()
    if any(_PARTS_OF_A_RECORD.fullmatch(folded(name)) for name in listed.path):
        counts_items = is_page = False
    else:
        holder = _holder(data, listed)
        counts_items = "id" not in map(folded, holder)
        is_page = counts_items and _is_wrapper(holder, listed)
    for name, value in _fields_around(data, listed, headers if counts_items else {}):
        key = _key(name)
        if HAS_MORE.fullmatch(key) or key in _IS_CUT or (is_page and key in _IS_LAST):
            flag = as_flag(value) if key != "last" or isinstance(value, bool) else None
            # A reply that is not truncated may still be one page of several.
            if flag is not None and signs.has_more is None and (flag or key not in _IS_CUT):
                signs.has_more = flag != (key in _IS_LAST)
                signs.flag = f"{name} is {str(flag).lower()}"
        elif (counts_items and key in TOTALS) or (is_page and key in LOOSE_TOTALS):
            total = as_count(value)
            if total is None or total < len(listed.items):
                continue
            if name in headers or _exceeds_the_reply(total, data, listed):
                signs.total = max(total, signs.total or 0)
        elif key == "contentrange" and (found := _RANGE_OF_ITEMS.fullmatch(str(value))):
            signs.total = as_count(found[1])
        elif is_page and key in PAGE_COUNTS:
            signs.pages = as_count(value)
        elif (key in NEXT_TOKENS or (is_page and key == "next")) and is_token(value):
            signs.token = name
    return signs


def outcome_in(data: Any) -> str:
    """What a reply says of its own success. A message's words may differ from page to page."""
    fields = data.items() if isinstance(data, dict) else ()
    said = (
        f"{name}={value!r:.40}" if _OUTCOME.fullmatch(folded(name)) else name
        for name, value in fields
        if value not in (None, "", [], {})
        and (_OUTCOME.fullmatch(folded(name)) or _REMARK.fullmatch(folded(name)))
    )
    return hashlib.sha256(ascii(sorted(said)).encode()).hexdigest()[:8]


def _exceeds_the_reply(number: int, data: Any, listed: Listed) -> bool:
    """Otherwise it may count just this page, or this page's lists together."""
    return number > len(listed.items) and number != sum(len(each) for _, each in lists_in(data))


def _holder(data: Any, listed: Listed) -> dict[str, Any]:
    """The nearest object that has more than the list. XML wraps a list in an element of its own."""
    for depth in reversed(range(len(listed.path))):
        holder = get_path(data, list(listed.path[:depth]))
        if isinstance(holder, dict) and len(holder) > 1:
            return holder
    return {}


def _is_wrapper(holder: dict[str, Any], listed: Listed) -> bool:
    """As against a record, such as an order with its `items` and their `total`."""
    names = {folded(name) for name, value in holder.items() if not isinstance(value, dict | list)}
    if names & _PAGING_FIELDS or (listed.likelihood > 0 and folded(listed.path[-1]) != "items"):
        return True
    others = names - TOTALS - LOOSE_TOTALS - NEXT_TOKENS - SIZES - {*_IS_LAST, *_IS_CUT}
    return all(_WRAPPER_FIELDS.fullmatch(name) or HAS_MORE.fullmatch(name) for name in others)


def _fields_around(
    data: Any, listed: Listed, headers: Mapping[str, str]
) -> Iterator[tuple[str, Any]]:
    for depth in reversed(range(len(listed.path))):
        yield from _fields_of(get_path(data, list(listed.path[:depth])))
    yield from headers.items()


def _fields_of(holder: Any) -> Iterator[tuple[str, Any]]:
    for name, value in holder.items() if isinstance(holder, dict) else ():
        if not isinstance(value, dict):
            yield name, value
        elif _ABOUT_PAGES.fullmatch(folded(name)):
            yield from _fields_of(value)
