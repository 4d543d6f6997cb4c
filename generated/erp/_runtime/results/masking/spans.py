"""Parts of a text to hide. All else in the text stays as it is."""

import io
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
    for span in sorted(spans):
        if not result or span.start > result[-1].end:
            result.append(span)
        elif span.start == result[-1].start:  # It is the longer one, or the one with quotes.
            result[-1] = span
        elif span.end > result[-1].end:
            result[-1] = result[-1]._replace(end=span.end)
    return result


def masked(text: str, spans: Iterable[Span]) -> str:
    result, position = io.StringIO(), 0
    for start, end, quote, _ in merged(spans):
        result.write(f"{text[position:start]}{quote}{MASK}{quote}")
        position = end
    result.write(text[position:])
    return result.getvalue()
