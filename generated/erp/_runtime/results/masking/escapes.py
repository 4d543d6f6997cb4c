"""Decodes a document that stands inside another, and knows where each character came from."""

import html
import json
import re
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote_plus

from .spans import Span


class Escaping(NamedTuple):
    escape: re.Pattern[str]
    decode: Callable[[str], str]
    encode: Callable[[str], str]


def _unescaped(escape: str) -> str:
    return str(json.loads(f'"{escape}"')) if escape[1] in "bfnrtu" else escape[1]


ENTITY = r"&(?:lt|gt|amp|quot|apos|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
# One character of UTF-8.
_PERCENT = r"%[0-7][0-9a-f]|%[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3}|\+"

BACKSLASHES = Escaping(
    re.compile(r"""\\(?:u[0-9a-fA-F]{4}|["'\\/bfnrt])"""),
    _unescaped,
    lambda text: json.dumps(text)[1:-1],
)
ENTITIES = Escaping(re.compile(ENTITY), html.unescape, html.escape)
PERCENTS = Escaping(re.compile(_PERCENT, re.I), unquote_plus, quote)
DOUBLED_QUOTES = Escaping(re.compile('""'), lambda _: '"', lambda text: text.replace('"', '""'))
VERBATIM = Escaping(re.compile(r"\A(?!)"), str, str)


class Decoded:
    def __init__(self, outer: str, start: int, end: int, escaping: Escaping) -> None:
        self._escaping = escaping
        # From each of these places in the text on, the outer text is so many characters ahead.
        self._places, self._shifts = [0], [start]
        self._escapes_quotes = escaping is not ENTITIES  # XML's text may leave them as they are.
        self.text = escaping.escape.sub(self._decode, outer[start:end])

    def _decode(self, match: re.Match[str]) -> str:
        decoded = self._escaping.decode(match[0])
        self._escapes_quotes |= decoded == '"'
        shift = self._shifts[-1] + len(match[0]) - len(decoded)
        self._places.append(self._shifts[0] + match.end() - shift)
        self._shifts.append(shift)
        return decoded

    def in_outer(self, span: Span) -> Span:
        start, end = (
            place + self._shifts[bisect_right(self._places, place) - 1] for place in span[:2]
        )
        quote = self._escaping.encode(span.quote) if self._escapes_quotes else span.quote
        return Span(start, end, quote, span.is_guess)
