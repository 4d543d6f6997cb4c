"""An overlay's own regular expressions, which may backtrack for ever, run against a clock."""

import re
import time
from collections.abc import Sequence

import regex

from .spans import Span

_RESERVE_SECONDS = 0.5
_SECONDS_PER_TEXT = 20e-6
_SECONDS_PER_CHARACTER = 1e-6
_SYNTAX = re.compile(r"\\N\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(?!\d*,?\d*\})", re.S)


def _as_re_reads_it(part: re.Match[str]) -> str:
    """To `regex`, `{e}` is a fuzzy match and `[:digit:]` is a class. To `re` they are text."""
    if part[0] == "{":
        return r"\{"
    return part[0].replace(":", r"\x3a") if re.search(r"(?<!\\):\]", part[0]) else part[0]


class OwnPatterns:
    def __init__(self, expressions: Sequence[str]) -> None:
        self._compiled = [
            regex.compile(_SYNTAX.sub(_as_re_reads_it, each), regex.VERSION0)
            for each in expressions
        ]

    def search(self) -> "Search":
        return Search(self._compiled)


class Search:
    """The texts of one value share their time, so many slow ones cost no more than a long one."""

    def __init__(self, patterns: Sequence["regex.Pattern[str]"]) -> None:
        self._patterns = patterns
        self._seconds_left = _RESERVE_SECONDS

    def spans(self, text: str) -> list[Span]:
        """Raises TimeoutError."""
        spans = []
        for pattern in self._patterns:
            if self._seconds_left <= 0:
                raise TimeoutError
            allowed = self._seconds_left + _SECONDS_PER_TEXT + _SECONDS_PER_CHARACTER * len(text)
            # The processor's time, as `regex` counts it: a busy machine is no reason to give up.
            self._seconds_left, started = 0, time.thread_time()
            matches = pattern.finditer(text, timeout=allowed)
            spans += [Span(*match.span()) for match in matches if match[0]]
            self._seconds_left = allowed - (time.thread_time() - started)
        return spans
