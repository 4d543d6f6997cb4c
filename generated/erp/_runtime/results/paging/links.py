"""A reply's link to its next page. Only its query is ever used."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec import UNSET

from ...common.paths import get_path
from ...common.web.paging_names import POSITIONS, folded
from ...contract.details import Rules
from ...contract.requests import Arguments
from ...model.reply import Reply

_BODY_PLACES = (
    ["next"],
    ["nextLink"],
    ["@odata.nextLink"],
    ["odata.nextLink"],
    ["d", "__next"],
    ["_links", "next", "href"],
    ["links", "next"],
    ["links", "next", "href"],
)
_NEXT_HEADER = re.compile(r"(?i)(^|-)next(page)?(link|ur[il])?($|-)")
_ADDRESS = re.compile(r"(?i)https?://|[/?]|[^\s?]+\?[^\s=]+=")
# RFC 8288: commas and semicolons may stand inside the address and inside quoted values.
_LINK = re.compile(r'<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^,"<])*)')
_LINK_PARAMETER = re.compile(r';\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)')


def is_address(value: Any) -> bool:
    return isinstance(value, str) and _ADDRESS.match(value) is not None


def may_hold_link(name: str) -> bool:
    """Whether `in_headers` or `in_body` may find a link under this name."""
    return name.lower() == "link" or "next" in name.lower()


def in_link_header(value: str) -> str | None:
    for address, parameters in _LINK.findall(value):
        for name, text in _LINK_PARAMETER.findall(parameters):
            if name.lower() == "rel" and "next" in text.strip("\"' ").lower().split():
                return str(address).strip()
    return None


def in_headers(headers: Mapping[str, str]) -> str | None:
    other = None
    for name, value in headers.items():
        if name.lower() == "link":
            if address := in_link_header(value):
                return address
        elif not other and _NEXT_HEADER.search(name) and is_address(value.strip("<>")):
            other = value.strip("<>")
    return other


def in_body(data: Any) -> str | None:
    found = (get_path(data, path) for path in _BODY_PLACES) if isinstance(data, dict) else ()
    return next(filter(is_address, found), None)


def is_null_in(data: Any) -> bool:
    """As on Django's last page."""
    return isinstance(data, dict) and data.get("next", "") is None


def query_to_follow(link: str, reply: Reply) -> str | None:
    """Services behind a proxy name the wrong host, and some another path to the same list."""
    try:
        target = urlsplit(link)
    except ValueError:
        return None
    if reply.url is None or not target.query:
        return None
    is_own = link.startswith("?") or _last_segment(target.path) == _last_segment(
        urlsplit(reply.url).path
    )
    return target.query if is_own else None


def _last_segment(path: str) -> str:
    return unquote(path.rstrip("/").rpartition("/")[2]).casefold()


def held_arguments(
    rules: Rules, given: Arguments, hooked: Arguments
) -> tuple[tuple[str, ...], ...]:
    """The paths that a link may not set: the overlay's, and those that `before_call` changed."""
    changed = (name for name in given | hooked if given.get(name) != hooked.get(name))
    return (*_ruled(rules, ()), *((name,) for name in changed if folded(name) not in POSITIONS))


def _ruled(rules: Rules, parent: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """A page number or cursor is hidden only to keep it from the model."""
    for name, rule in rules.items():
        is_fixed = rule.value is not UNSET or rule.caller is not None
        if is_fixed or (rule.hidden and folded(name) not in POSITIONS):
            yield (*parent, name)
        else:
            yield from _ruled(rule.fields, (*parent, name))
