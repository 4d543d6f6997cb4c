"""Finds out how a list pages, and proposes only what a second page has shown to work."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

import jmespath

from ...runtime.common.paths import get_path
from ...runtime.common.values import json_text
from ...runtime.common.web.paging_names import CURSORS, NEXT_TOKENS, folded
from .findings import Findings
from .plan import PagingGuess, Read
from .scratch import Answer, Session
from .shapes import Keys, expression, outside_lists

_SMALL_PAGE = 2
"""The fewest items that tell an offset from a page number."""
_MOST_CURSORS = 3
_ABOUT_THE_REPLY = {"items", "total", "has_more"}


class _Unverified(Exception):
    """Its argument says why."""


@dataclass(frozen=True)
class _Page:
    answer: Answer
    items: list[Any]

    @property
    def identities(self) -> list[str]:
        """An id where there is one, since other fields may change between two calls."""
        ids = [item.get("id") if isinstance(item, dict) else None for item in self.items]
        texts = list(map(json_text, ids))
        is_keyed = None not in ids and len(set(texts)) == len(texts)
        return texts if is_keyed else list(map(json_text, self.items))

    def is_new_after(self, other: "_Page") -> bool:
        return bool(self.items) and set(self.identities).isdisjoint(other.identities)

    def goes_on_from(self, other: "_Page", skipped: int) -> bool:
        rest = other.identities[skipped:]
        return self.identities[: len(rest)] == rest


async def learn_paging(session: Session, read: Read, sample: Answer, findings: Findings) -> None:
    stated = read.tool.config.paging
    lists = [each for each in outside_lists(sample.data) if isinstance(each[1], list)]
    if stated is False or (stated and not stated.guessed) or not lists:
        return
    place, items = max(lists, key=lambda each: len(each[1]))
    probe = _Probe(session, read, place)
    try:
        whole = _Page(sample, items)
        first = whole if sample.more else await probe.small_page(whole)
        if first.answer.more:
            findings.note(read.tool, await probe.by_link(first))
        elif read.paging:
            keys, evidence = await probe.by_parameter(read.paging, first)
            named = {"items": expression(place)} if len(lists) > 1 else {}
            if stated:  # `init` may have read these from a recording.
                named |= stated.model_dump(include=_ABOUT_THE_REPLY, exclude_none=True)
            findings.propose(read.tool, "paging", keys | named, evidence)
        elif sample.warns("may not be whole"):
            raise _Unverified("the reply says that there is more, and no parameter is known for it")
    except _Unverified as reason:
        findings.note(read.tool, f"paging is not verified: {reason}")


class _Probe:
    def __init__(self, session: Session, read: Read, place: Keys) -> None:
        self._session, self._read, self._place = session, read, place
        self._size: int | None = None

    async def small_page(self, whole: _Page) -> _Page:
        """With small pages, a short list has a second one too."""
        if not (self._read.paging and self._read.paging.size) or len(whole.items) <= _SMALL_PAGE:
            return whole
        # Some services, such as Gitea, heed a size only beside a page number.
        for position in (None, 1) if self._read.paging.style == "page" else (None,):
            answer = await self._session.read(self._read, position=position, size=_SMALL_PAGE)
            small = self._page(answer)
            # Others ignore the parameter, or take it for a filter.
            if small.identities == whole.identities[:_SMALL_PAGE]:
                self._size = _SMALL_PAGE
                return small
        return whole

    async def by_link(self, first: _Page) -> str:
        more = first.answer.more or {}
        second = self._page(await self._session.call(more["tool"], more["arguments"]))
        if not second.is_new_after(first):
            raise _Unverified("the service's link gave no new items")
        return f"it needs no `paging`: the service's link led to {_counts(first, second)}"

    async def by_parameter(self, guess: PagingGuess, first: _Page) -> tuple[dict[str, Any], str]:
        if len(first.items) < (1 if guess.style == "cursor" else _SMALL_PAGE):
            raise _Unverified("the list has too few items")
        name = guess.position.dotted
        # One that the service demands is named, so that the server fills it in.
        is_sized = guess.size and (self._size or guess.size.is_required)
        size = {"size": guess.size.dotted} if guess.size and is_sized else {}
        if guess.style == "cursor":
            following, second = await self._cursor(guess, first)
            evidence = f"{name} set to the reply's {following} gave {_counts(first, second)}."
            return {"cursor": name, **size, "next": following}, evidence
        style, start, first = await self._numbering(guess, first)
        position = start + (len(first.items) if style == "offset" else 1)
        second = await self._at(position)
        if not second.is_new_after(first):
            raise _Unverified(f"{name}={position} gave no second page")
        evidence = f"{name}={start} starts the list, and {name}={position} gave "
        return {style: name, **size, "first": start}, f"{evidence}{_counts(first, second)}."

    async def _numbering(self, guess: PagingGuess, first: _Page) -> tuple[str, int, _Page]:
        """The style, the first position and its page, whatever the parameter's name suggests."""
        zero, one = await self._at(0), await self._at(1)
        if zero.items and not (one.items and zero.goes_on_from(one, 0)):
            is_default = zero.identities == first.identities
            # Without a position, a service starts at the start, unless it demands one.
            if is_default or guess.position.is_required:
                if one.is_new_after(zero):
                    return "page", 0, zero
                if one.items and one.goes_on_from(zero, 1):
                    return "offset", 0, zero
            elif one.identities == first.identities:
                raise _Unverified("position 0 has other items, but the service starts at 1")
        elif one.items and one.identities == first.identities:
            two = await self._at(2)
            return "offset" if two.items and two.goes_on_from(one, 1) else "page", 1, one
        raise _Unverified(f"{guess.position.dotted}=0 and =1 gave no second page")

    async def _cursor(self, guess: PagingGuess, first: _Page) -> tuple[str, _Page]:
        data, name = first.answer.data, guess.position.path[-1]
        names = NEXT_TOKENS | CURSORS | {"next", "endcursor", folded(name), f"next{folded(name)}"}
        places = [keys for keys, _ in outside_lists(data) if keys and folded(keys[-1]) in names]
        candidates = [guess.next, *map(expression, places), f"{expression(self._place)}[-1].id"]
        found = {each: jmespath.search(each, data) for each in candidates if each}
        tokens = [
            (each, token) for each, token in found.items() if type(token) in (str, int) and token
        ]
        for following, token in tokens[:_MOST_CURSORS]:
            cursor = dict(parse_qsl(str(token).partition("?")[2])).get(name, token)
            if (second := await self._at(cursor)).is_new_after(first):
                return following, second
        raise _Unverified(f"no field of the reply led to a second page as {name}")

    async def _at(self, position: Any) -> _Page:
        answer = await self._session.read(self._read, position=position, size=self._size)
        # An outage must not pass for a page that does not exist.
        is_refused = answer.error.get("code") in (
            "invalid_arguments",
            "not_found",
            "upstream_error",
        )
        if answer.error and (not is_refused or answer.error.get("status", 0) > 500):
            raise _Unverified(answer.failure)
        return self._page(answer)

    def _page(self, answer: Answer) -> _Page:
        items = get_path(answer.data, self._place)
        # In XML, a list of one looks like a record.
        return _Page(answer, items if isinstance(items, list) else [items] if items else [])


def _counts(first: _Page, second: _Page) -> str:
    return f"{len(second.items)} new after the first {len(first.items)} items"
