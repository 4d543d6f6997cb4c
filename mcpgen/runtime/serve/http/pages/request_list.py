"""The list of waiting requests, or of past decisions."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from urllib.parse import unquote

from starlette.responses import Response

from ....common.values import json_text
from ....features.approvals import HISTORY_DAYS
from ..layout.markup import Child, hidden, tag
from ..layout.site import View
from .request_parts import ROUTE, Shown, byline, local_time, route_of

_PER_PAGE = 20
_MAX_LINE_CHARS = 200
_HISTORY = "decided"


@dataclass(frozen=True, slots=True)
class Search:
    text: str
    is_history: bool
    page: int

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Search":
        page = query.get("page", "")[:9]
        number = int(page) if page.isdecimal() else 1
        return cls(query.get("q", "").strip(), query.get("show") == _HISTORY, max(number, 1))

    def finds(self, shown: Shown) -> bool:
        """Only in what its reader may see, so that a search cannot test a masked value."""
        if not self.text:
            return True
        record, review = shown.record, shown.review
        parts = [record.id, record.user, record.tool, record.decided_by, record.reason]
        parts += [review.action, unquote(json_text(review.details))]
        for field in review.fields:
            parts += [field.name, field.meaning, field.value, field.present]
        text = _folded(" ".join(filter(None, parts)))
        return all(word in text for word in _folded(self.text).split())

    def href(self, view: View, *, is_history: bool, page: int | None = None) -> str:
        return view.site.href(ROUTE, show=_HISTORY if is_history else None, q=self.text, page=page)


def list_page(view: View, search: Search, requests: list[Shown], waiting: int) -> Response:
    found = list(filter(search.finds, requests))
    last = max(math.ceil(len(found) / _PER_PAGE), 1)
    page = min(search.page, last)
    content: list[Child] = []
    for heading, group in groupby(
        found[(page - 1) * _PER_PAGE : page * _PER_PAGE], lambda each: _heading(view, each)
    ):
        rows = tag("ul", *(_row(view, each) for each in group), class_="rows")
        content += [tag("h2", heading), rows]
    return view.page(
        view.say("Approvals"),
        _tabs(view, search, waiting),
        _search_form(view, search),
        _summary(view, search, len(found), len(requests)),
        *content,
        _paging(view, search, page, last) if last > 1 else None,
    )


def _tabs(view: View, search: Search, waiting: int) -> Child:
    labels = {False: view.say("Waiting ({count})", count=waiting), True: view.say("Decided")}
    links = [
        tag(
            "a",
            label,
            href=search.href(view, is_history=is_history),
            aria_current="page" if is_history == search.is_history else None,
        )
        for is_history, label in labels.items()
    ]
    return tag("nav", *links, class_="tabs", aria_label=view.say("Requests"))


def _search_form(view: View, search: Search) -> Child:
    hint = view.say("Person, tool or text")
    return tag(
        "form",
        hidden("show", _HISTORY) if search.is_history else None,
        tag("input", type="search", name="q", value=search.text, placeholder=hint, aria_label=hint),
        tag("button", view.say("Search")),
        action=view.site.href(ROUTE),
        role="search",
        class_="search",
    )


def _summary(view: View, search: Search, found: int, total: int) -> Child:
    if search.text:
        everything = view.site.href(ROUTE, show=_HISTORY if search.is_history else None)
        count = view.say("{found} of {total} match.", found=found, total=total)
        return tag("p", count, " ", tag("a", view.say("Show all"), href=everything), role="status")
    if total:
        return None
    if search.is_history:
        text = view.say("Nothing was decided in the last {days} days.", days=HISTORY_DAYS)
    else:
        text = view.say("Nothing is waiting for a decision.")
    return tag("p", text, class_="card")


def _heading(view: View, shown: Shown) -> str:
    if not shown.record.decided_at:
        return view.say("Oldest first")
    day = local_time(shown.record.decided_at).date()
    return view.say("Today") if day == date.today() else day.isoformat()


def _row(view: View, shown: Shown) -> Child:
    record, review = shown.record, shown.review
    values = " · ".join(
        f"{field.name} {field.value}" for field in review.fields if field.value is not None
    )
    if record.status == "pending":
        checklist = record.checklist and view.say("Check first: {text}", text=record.checklist)
        remark = checklist or ""
    else:
        remark = view.say("Decided by {user}", user=record.decided_by)
        remark += f" · {record.reason}" if record.reason else ""
    return tag(
        "li",
        tag("h3", tag("a", shown.title, href=view.site.href(route_of(record.id)))),
        byline(view, record, record.decided_at or record.requested),
        tag("p", values[:_MAX_LINE_CHARS], class_="clipped") if values else None,
        tag("p", remark[:_MAX_LINE_CHARS], class_="clipped dim") if remark else None,
        id=record.id,
    )


def _paging(view: View, search: Search, page: int, last: int) -> Child:
    def link(label: str, number: int) -> Child:
        href = search.href(view, is_history=search.is_history, page=number)
        return tag("a", label, href=href) if 1 <= number <= last else tag("span")

    return tag(
        "nav",
        link(view.say("Previous"), page - 1),
        tag("span", view.say("Page {page} of {last}", page=page, last=last)),
        link(view.say("Next"), page + 1),
        class_="paging",
        aria_label=view.say("More requests"),
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
