"""One reply as a walk reads it: by the overlay's expressions, and else by the usual names."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

from ...contract.details import Paging
from ...model.cursor import Cursor, digest_of
from ...model.reply import Reply
from ..expressions import evaluate, is_true
from . import links
from .lists import likeliest_list, list_at
from .signs import Signs, as_count, as_flag, is_token, may_be_sign, outcome_in, read_signs

_READS_HEADERS = re.compile(r"(?<![\w.])headers\.")


class _Headers(dict[str, str]):
    """JMESPath reads a field with `get`, and a header's name has no letter case."""

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(name.lower(), default)


def may_speak_of_pages(reply: Reply) -> bool:
    """By its names alone, which is much quicker than `Contents.is_page`."""
    return any(map(_is_clue, reply.headers)) or _has_clue(reply.data)


def _has_clue(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    for name, child in value.items():
        if _is_clue(name) or (isinstance(child, dict) and _has_clue(child)):
            return True
    return False


@lru_cache(maxsize=4096)
def _is_clue(name: object) -> bool:
    """A hook may have added a key that is not text."""
    return links.may_hold_link(str(name)) or may_be_sign(str(name))


class Contents:
    def __init__(
        self, reply: Reply, views: list[Any], options: Paging | None, cursor: Cursor | None
    ) -> None:
        """`views` are the whole reply and what hooks and `select` make of it, in that order."""
        self._reply, self._views = reply, views
        # On a short page, another list may be the longer one.
        known = list_at(cursor.place, views) if cursor and cursor.place else None
        listed = known or likeliest_list(views)
        self.place = listed.path if listed and (known or listed.items) else ()
        self.signs = read_signs(reply.data, listed, reply.headers) if listed else Signs()
        self.is_list = listed is not None and listed.likelihood >= 0
        self.items = listed.items if listed and (self.is_list or options) else []
        has_text = isinstance(reply.data, str) and bool(reply.data) and not reply.data.isspace()
        # A hook may have made a list of the text.
        self.is_text = listed is None and (has_text or bool(reply.attachments))
        self.misses_items = False
        """Whether the overlay's `items` finds nothing, though the reply has some."""
        in_body = links.in_body(reply.data)
        link = links.in_headers(reply.headers) or in_body
        self.link_query = links.query_to_follow(link, reply) if link else None
        # A record's own `next` may lead anywhere.
        self.has_link = link is not None and (link != in_body or self.is_list)
        if options and options.guessed and link is None and links.is_null_in(reply.data):
            self.signs.has_more = bool(self.signs.has_more)
        if options:
            self._read_stated(options)
        self.is_page = bool(options or cursor) or self._speaks_of_pages()
        self.digest = digest_of(self.items) if self.is_page else ""

    def _read_stated(self, options: Paging) -> None:
        if options.items:
            found = self._find(options.items)
            self.misses_items = found is None and self.is_list and bool(self.items)
            self.is_list = found is not None
            self.items = found if isinstance(found, list) else [] if found is None else [found]
        if (total := as_count(self._find(options.total))) is not None:
            self.signs.total = total
        if (said := self._find(options.has_more)) is not None:
            flag = as_flag(said)
            self.signs.has_more = is_true(said) if flag is None else flag
            self.signs.flag = f"{options.has_more} is true"

    def _speaks_of_pages(self) -> bool:
        return self.has_link or self.link_query is not None or self.signs != Signs()

    @property
    def outcome(self) -> str:
        return outcome_in(self._reply.data)

    @property
    def hides_items(self) -> bool:
        """Whether it may hold items in another form than a list: as text, or keyed by their ids."""
        return not self.items and (self.is_text or _has_keyed_objects(self._reply.data))

    def next_token(self, options: Paging) -> Any:
        token = self._find(options.next)
        if isinstance(token, str) and token.startswith("<") and "rel=" in token:
            token = links.in_link_header(token)
        if links.is_address(token):
            # Many services give the next page's whole address, with the cursor in its query.
            token = dict(parse_qsl(token.partition("?")[2])).get(options.position.name, token)
        return token if is_token(token) or (isinstance(token, dict | list) and token) else None

    def lacks(self, expression: str | None) -> bool:
        """Whether the field is not even there as null."""
        return self._find(expression, [_nulls_as_blanks(view) for view in self._views]) is None

    def _find(self, expression: str | None, views: list[Any] | None = None) -> Any:
        if expression is None:
            return None
        views = views or self._views
        if _READS_HEADERS.search(expression):
            headers = _Headers()
            for name, value in self._reply.headers.items():
                earlier = headers.get(name)
                headers[name.lower()] = f"{earlier}, {value}" if earlier else value
            # A reply's own field of that name wins.
            views = [{"headers": headers} | (v if isinstance(v, dict) else {}) for v in views]
        found = (evaluate(expression, view) for view in views)
        return next((value for value in found if value is not None), None)


def _has_keyed_objects(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    shapes = {frozenset(item) if isinstance(item, dict) else None for item in value.values()}
    is_keyed = len(value) > 1 and len(shapes) == 1 and all(shapes)
    return is_keyed or any(map(_has_keyed_objects, value.values()))


def _nulls_as_blanks(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _nulls_as_blanks(item) for key, item in value.items()}
    return "" if value is None else value
