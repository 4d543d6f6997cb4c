"""An overlay's own regular expressions, which may backtrack for ever, run against a clock."""

import re
import time
from collections.abc import Iterable, Sequence

import regex

from .spans import Find, Span

_RESERVE_SECONDS = 0.5
_SECONDS_PER_TEXT = 20e-6
_SECONDS_PER_CHARACTER = 1e-6
_HARMLESS_STEPS = 100_000
# Both may find too much, which only costs time.
_CHOICE = re.compile(r"[*+|]|(?<!\()\?|\\\(\?|\{\d*,")
_REPEATED_GROUP = re.compile(r"\)\s*[*+{#]")
_SYNTAX = re.compile(r"\\N\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(?!\d*,?\d*\})", re.S)


def _as_re_reads_it(part: re.Match[str]) -> str:
    """To `regex`, `{e}` is a fuzzy match and `[:digit:]` is a class. To `re` they are text."""
    if part[0] == "{":
        return r"\{"
    return part[0].replace(":", r"\x3a") if re.search(r"(?<!\\):\]", part[0]) else part[0]


def _longest_harmless_text(expression: str) -> int:
    """Reading the clock costs more than matching a short text, where few choices cannot hang."""
    if _REPEATED_GROUP.search(expression):
        return 0
    choices = len(_CHOICE.findall(expression))
    return int(_HARMLESS_STEPS ** (1 / (choices + 1))) - 2


class OwnPatterns:
    def __init__(self, expressions: Sequence[str]) -> None:
        self._compiled = [
            (
                regex.compile(_SYNTAX.sub(_as_re_reads_it, each), regex.VERSION0),
                _longest_harmless_text(each),
            )
            for each in expressions
        ]

    def search(self) -> Find:
        """For the texts of one value, which share their time. It raises TimeoutError."""
        seconds_left = _RESERVE_SECONDS

        def find(text: str) -> list[Span]:
            nonlocal seconds_left
            spans = []
            for pattern, longest_harmless in self._compiled:
                if len(text) <= longest_harmless:
                    if pattern.search(text):
                        spans += _spans(pattern.finditer(text))
                    continue
                if seconds_left <= 0:
                    raise TimeoutError
                allowed = seconds_left + _SECONDS_PER_TEXT + _SECONDS_PER_CHARACTER * len(text)
                # The processor's time, as `regex` counts it: a busy machine is no reason to stop.
                seconds_left, started = 0, time.thread_time()
                spans += _spans(pattern.finditer(text, timeout=allowed))
                seconds_left = allowed - (time.thread_time() - started)
            return spans

        return find


def _spans(matches: Iterable["regex.Match[str]"]) -> list[Span]:
    return [Span(*match.span()) for match in matches if match[0]]
