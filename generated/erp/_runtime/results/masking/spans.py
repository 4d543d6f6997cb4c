"""Parts of a text to hide. All else in the text stays as it is."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...common.field_names import MASK


class Span(NamedTuple):
    start: int
    end: int
    quote: str = ""
    """What to put around the mask, so that JSON stays JSON."""
    is_guess: bool = False
    """The value's end was not found, so this runs to the end of the text."""


Find = Callable[[str], Iterable[Span]]


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or touch made one."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end, not span.quote)):
        if not result or span.start > result[-1].end:
            result.append(span)
        elif span.end > result[-1].end:
            result[-1] = result[-1]._replace(end=span.end)
    return result


def masked(text: str, spans: Iterable[Span]) -> str:
    parts, position = [], 0
    for span in merged(spans):
        parts += [text[position : span.start], span.quote, MASK, span.quote]
        position = span.end
    return "".join([*parts, text[position:]])
