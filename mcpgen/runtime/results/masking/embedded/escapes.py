"""Decodes a document that stands inside another, and knows where each character came from."""

import html
import json
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote_plus

from ..scanning import STEP, Run
from ..spans import Span

_LONGEST_LINE = 1024
_LONGEST_ESCAPE = len("%F0%9F%98%80")
_BARE_QUOTE = re.compile(rf'(?:[^"\\]|\\.){{0,{_LONGEST_LINE}}}+"')
STRING = {quote: Run(rf"[^{quote}\\]", r"\\.?") for quote in "\"'"}
"""What stands between a pair of each kind of quotes."""


class Escaping(NamedTuple):
    escape: re.Pattern[str]
    decode: Callable[[str], str]
    encode: Callable[[str], str]


def _after_backslash(escape: str) -> str:
    return str(json.loads(f'"{escape}"')) if escape[1] in "bfnrtu" else escape[1]


ENTITY = r"&(?:lt|gt|amp|quot|apos|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
# One character of UTF-8.
_PERCENT = r"%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}|\+"

BACKSLASHES = Escaping(
    re.compile(r"""\\(?:u[0-9a-fA-F]{4}|["'\\/bfnrt])"""),
    _after_backslash,
    lambda text: json.dumps(text)[1:-1],
)
_BACKSLASHES_BESIDE_QUOTES = BACKSLASHES._replace(
    escape=re.compile(rf'(?!\\"){BACKSLASHES.escape.pattern}')
)
ENTITIES = Escaping(re.compile(ENTITY), html.unescape, html.escape)
PERCENTS = Escaping(re.compile(_PERCENT, re.I), unquote_plus, quote)
DOUBLED_QUOTES = Escaping(re.compile('""'), lambda _: '"', lambda text: text.replace('"', '""'))
CDATA_CUTS = Escaping(re.compile(r"\]\]><!\[CDATA\["), lambda _: "", str)
VERBATIM = Escaping(re.compile("(?!)"), str, str)

_BY_MARK = {"\\": BACKSLASHES, "&": ENTITIES, "%": PERCENTS, "+": PERCENTS}
ANY = Escaping(
    re.compile(f"{BACKSLASHES.escape.pattern}|{ENTITY}|(?i:{_PERCENT})"),
    lambda escape: _BY_MARK[escape[0]].decode(escape),
    str,
)
"""For a search that needs no structure."""


def escaping_of_string(text: str, opening: int, closing: int) -> Escaping:
    """Between apostrophes that hold bare quotes, an escaped quote is the inner document's own."""
    has_bare_quote = text[opening] == "'" and _BARE_QUOTE.match(text, opening, closing)
    return _BACKSLASHES_BESIDE_QUOTES if has_bare_quote else BACKSLASHES


def is_in_string(text: str, position: int) -> bool:
    """Whether a quote earlier in the line is still open."""
    line = text[max(0, position - _LONGEST_LINE) : position].rpartition("\n")[2]
    return (line.count('"') - line.count('\\"')) % 2 == 1


def may_be_escaped(text: str) -> bool:
    """A lone plus is a blank only in form data."""
    if "\\" in text or "%" in text or ("&" in text and ";" in text):
        return True
    return "+" in text and "=" in text


class Decoded:
    def __init__(self, outer: str, start: int, end: int, escaping: Escaping) -> None:
        self._escaping = escaping
        # From each of these places in the text on, the outer text is so many characters ahead.
        self._places, self._shifts = array("q", [0]), array("q", [start])
        self._escapes_quotes = escaping is not ENTITIES  # XML's text may leave them as they are.
        if escaping is VERBATIM:
            self.text = outer[start:end]
            return
        parts = []
        while start < end:
            part, start = self._decode(outer, start, end)
            parts.append(part)
        self.text = "".join(parts)

    def _decode(self, outer: str, start: int, end: int) -> tuple[str, int]:
        """One step's text, and where the next step starts."""
        (escape, decode, _), stop = self._escaping, min(end, start + STEP)
        pieces, shift = [], self._shifts[-1]
        for match in escape.finditer(outer, start, min(end, stop + _LONGEST_ESCAPE)):
            first, after = match.span()
            if first >= stop:
                break
            decoded = _decoded(decode, match[0])
            pieces += [outer[start:first], decoded]
            self._escapes_quotes |= decoded == '"'
            start, shift = after, shift + after - first - len(decoded)
            self._places.append(after - shift)
            self._shifts.append(shift)
        return "".join([*pieces, outer[start:stop]]), max(start, stop)

    def in_outer(self, span: Span) -> Span:
        start, end = (
            place + self._shifts[bisect_right(self._places, place) - 1] for place in span[:2]
        )
        quote = self._escaping.encode(span.quote) if self._escapes_quotes else span.quote
        return Span(start, end, quote, span.is_guess)


@lru_cache(maxsize=4096)
def _decoded(decode: Callable[[str], str], escape: str) -> str:
    return decode(escape)


def unescaped(text: str) -> str:
    """Of a string's backslashes."""
    return Decoded(text, 0, len(text), BACKSLASHES).text if "\\" in text else text
