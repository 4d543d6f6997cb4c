"""Regular expressions over a long text, in short steps.

No other thread runs during a call into `re`, so one search of 30 MB would stall every caller.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

STEP = 64 * 1024
"""The most characters that one call looks at, apart from a match's own."""
_RUN_STEP = 512


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `pattern.finditer(text)`, for a pattern that has no empty match."""
    return pattern.finditer(text) if len(text) <= STEP else _matches_in_steps(pattern, text)


def has_short_match(pattern: re.Pattern[str], text: str) -> bool:
    """For a pattern whose matches are short, and depend on nothing around them."""
    starts = range(0, len(text), STEP)
    return any(pattern.search(text, start, start + STEP + _RUN_STEP) for start in starts)


def _matches_in_steps(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    position, before_match = 0, _before_match(pattern).match
    while position < len(text):
        if (before := before_match(text, position)) and (
            found := pattern.match(text, before.end())
        ):
            yield found
            position = found.end()
        else:
            position += STEP


@lru_cache(maxsize=32)
def _before_match(pattern: re.Pattern[str]) -> re.Pattern[str]:
    """Bounds where a match may start. An end position would also cut the match itself."""
    return re.compile(rf"(?s:.){{0,{STEP}}}?(?={pattern.pattern})", pattern.flags)


class Run:
    """A stretch of text that is made of one class of characters, and of other short pieces."""

    def __init__(self, characters: str, *pieces: str) -> None:
        parts = "|".join([f"{characters}{{1,{_RUN_STEP}}}+", *pieces])
        self._match = re.compile(f"(?:{parts}){{0,{_RUN_STEP}}}+", re.S).match

    def end(self, text: str, start: int) -> int:
        # A step that ends for its bounds alone has at least this length.
        while (step := self._match(text, start)) and step.end() - start >= _RUN_STEP:
            start = step.end()
        return step.end() if step else start
