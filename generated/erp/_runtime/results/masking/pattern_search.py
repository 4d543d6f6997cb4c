"""Applies `mask.patterns` to texts, except within the fields that `mask.reveal` names."""

from bisect import bisect_right
from typing import TYPE_CHECKING

from ...common.field_names import MaskedNames
from ...common.masks.patterns import NAMED, Pattern
from ...contract.settings import Mask
from .embedded import FieldFinder
from .embedded.escapes import ANY, Decoded, may_be_escaped
from .scanning import STEP, has_short_match, matches
from .spans import Find, Span, merged

if TYPE_CHECKING:
    from .own_patterns import OwnPatterns

_FEW = 8
_MOST_LAYERS = 4
_SHORTEST_MATCH = len("a@b.cn")


class Patterns:
    def __init__(self, settings: Mask, names: MaskedNames) -> None:
        self._named = [each for name, each in NAMED.items() if name in settings.patterns]
        self._exempt_fields = FieldFinder(names.exempts) if settings.reveal else None
        self._own: OwnPatterns | None = None
        if expressions := [each.regex for each in settings.patterns if not isinstance(each, str)]:
            from . import own_patterns

            self._own = own_patterns.OwnPatterns(expressions)

    def finder(self, whole: str | None = None) -> Find | None:
        """For the texts of one value, or None if they hold no match. `whole` is it as JSON."""
        named, own = self._named, self._own.search() if self._own else None
        suspects = None
        # Escapes can hide a match.
        if named and whole is not None and not may_be_escaped(whole):
            named = _with_clue(named, whole)
            found = [_first_matches(each, whole) for each in named]
            named = [each for each, texts in zip(named, found, strict=True) if texts]
            suspects = set().union(*found)
            # A match that runs past the end of its string stands in no one text.
            if len(suspects) > _FEW or any('"' in each for each in suspects):
                suspects = None

        def find(text: str) -> list[Span]:
            spans = list(own(text)) if own else []
            if named and (suspects is None or any(map(text.__contains__, suspects))):
                spans += _spans(named, text, _MOST_LAYERS)
            return self._not_exempt(text, spans) if spans else spans

        return find if named or own else None

    def _not_exempt(self, text: str, spans: list[Span]) -> list[Span]:
        found = self._exempt_fields.spans(text) if self._exempt_fields else ()
        exempt = merged(span for span in found if not span.is_guess)
        starts = [span.start for span in exempt]
        return [
            span
            for span in spans
            if not (index := bisect_right(starts, span.start)) or exempt[index - 1].end < span.end
        ]


def _spans(patterns: list[Pattern], text: str, layers: int) -> list[Span]:
    """Also those behind escapes, as in `4111%201111%201111%201111`."""
    if len(text) < _SHORTEST_MATCH:
        return []
    spans = [
        Span(*match.span())
        for pattern in _with_clue(patterns, text)
        for match in matches(pattern.regex, text)
        if pattern.accepts(match[0])
    ]
    if layers and may_be_escaped(text):
        inner = Decoded(text, 0, len(text), ANY)
        if inner.text != text:
            spans += map(inner.in_outer, _spans(patterns, inner.text, layers - 1))
    return spans


def _with_clue(patterns: list[Pattern], text: str) -> list[Pattern]:
    found, clue, is_found = [], None, False
    for pattern in patterns:
        if pattern.clue is not clue:  # The patterns of numbers share theirs.
            clue = pattern.clue
            is_found = has_short_match(clue, text) if len(text) > STEP else bool(clue.search(text))
        if is_found:
            found.append(pattern)
    return found


def _first_matches(pattern: Pattern, text: str) -> set[str]:
    found: set[str] = set()
    for match in matches(pattern.regex, text):
        found.add(match[0])
        if len(found) > _FEW:
            break
    return found
