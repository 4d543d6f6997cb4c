"""Finds known values in a text, in a time that does not grow with their number."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from urllib.parse import quote, quote_plus

from ...common.field_names import mentions_credential
from .spans import Span

# A short credential, such as "admin", is also an ordinary word, and data must not be changed.
SHORTEST_IN_DATA = 8
SHORTEST_IN_MESSAGES = 4
_FEW = 64
_PIECE = 32
_PLAIN = re.compile(r"[\w.~-]*", re.ASCII)
_AFTER_SCHEME = re.compile(r"([A-Za-z][\w-]*) +(\S+)")
_SCHEME = re.compile("bearer|basic|bot|oauth|jwt|ssws|.*(token|key)", re.I)
_PARAMETER = re.compile(r'(?<![\w-])([\w-]+)="?([^\s",;&]+)')


class Literals:
    """Each value as it stands in plain text, a URL, XML or JSON."""

    def __init__(self, values: Iterable[str], shortest: int) -> None:
        # A header is sent, and so echoed, without the blanks that were pasted with its value.
        long_enough = (value for value in map(str.strip, values) if len(value) >= shortest)
        self._spellings = {form for value in long_enough for form in _spellings(value)}
        self._shortest = shortest

    def stand_in_json(self, text: str) -> bool:
        return any(map(text.__contains__, self._in_json))

    def spans(self, text: str) -> Iterator[Span]:
        if len(self._spellings) > _FEW:
            yield from self._looked_up(text)
            return
        for spelling in self._spellings:
            start = text.find(spelling)
            while start >= 0:
                yield Span(start, start + len(spelling))
                start = text.find(spelling, start + len(spelling))

    def _looked_up(self, text: str) -> Iterator[Span]:
        pieces, lengths = self._index
        for start in range(len(text) - self._shortest + 1):
            for length in lengths.get(text[start : start + self._shortest], ()):
                if (piece := text[start : start + length]) in pieces:
                    yield Span(start, start + len(piece))

    @cached_property
    def _in_json(self) -> list[str]:
        return [json.dumps(each, ensure_ascii=False)[1:-1] for each in self._spellings]

    @cached_property
    def _index(self) -> tuple[set[str], dict[str, set[int]]]:
        """The values in pieces, which bounds the work at each place, and lengths by their start."""
        pieces = {
            spelling[max(0, min(start, len(spelling) - _PIECE)) : start + _PIECE]
            for spelling in self._spellings
            for start in range(0, len(spelling), _PIECE)
        }
        lengths: dict[str, set[int]] = {}
        for piece in pieces:
            lengths.setdefault(piece[: self._shortest], set()).add(len(piece))
        return pieces, lengths


@lru_cache(maxsize=8)
def credentials(values: frozenset[str], shortest: int) -> Literals:
    return Literals((part for value in values for part in _parts(value.strip())), shortest)


def _parts(credential: str) -> Iterator[str]:
    """A service that is sent `Token abc` or `session=abc` echoes `abc`."""
    yield credential
    # The second word of a passphrase is no credential.
    match = _AFTER_SCHEME.fullmatch(credential)
    if match and (_SCHEME.fullmatch(match[1]) or not match[2].isalpha()):
        yield match[2]
    yield from (text for name, text in _PARAMETER.findall(credential) if mentions_credential(name))


def _spellings(value: str) -> tuple[str, ...]:
    if _PLAIN.fullmatch(value):
        return (value,)
    return (
        value,
        quote(value, safe=""),
        quote_plus(value),
        html.escape(value, quote=False),
        html.escape(value),
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1].replace("/", "\\/"),
    )
