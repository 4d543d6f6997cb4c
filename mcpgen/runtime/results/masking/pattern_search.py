"""Applies `mask.patterns` to texts, except within the fields that `mask.reveal` names."""

from bisect import bisect_right
from typing import TYPE_CHECKING

from ...common.field_names import MaskedNames
from ...common.masks.patterns import NAMED, Pattern
from ...contract.settings import Mask
from .embedded import FieldFinder
from .scanning import matches
from .spans import Find, Span, merged

if TYPE_CHECKING:
    from .own_patterns import OwnPatterns

_FEW = 8


class Patterns:
    def __init__(self, settings: Mask, names: MaskedNames) -> None:
        self._named = [NAMED[each] for each in settings.patterns if isinstance(each, str)]
        self._exempt_fields = FieldFinder(names.exempts) if settings.reveal else None
        self._own: OwnPatterns | None = None
        if expressions := [each.regex for each in settings.patterns if not isinstance(each, str)]:
            from . import own_patterns

            self._own = own_patterns.OwnPatterns(expressions)

    def finder(self, whole: str | None = None) -> Find | None:
        """For the texts of one value, or None if they hold no match. `whole` is it as JSON."""
        named, own = self._named, self._own.search() if self._own else None
        suspects = None
        # JSON's escapes can hide a match.
        if whole is not None and "\\" not in whole:
            found = [_first_matches(each, whole) for each in named]
            named = [each for each, texts in zip(named, found, strict=True) if texts]
            suspects = set().union(*found)
            # A match that runs past the end of its string stands in no one text.
            if len(suspects) > _FEW or any('"' in each for each in suspects):
                suspects = None

        def find(text: str) -> list[Span]:
            spans = list(own(text)) if own else []
            if named and (suspects is None or any(map(text.__contains__, suspects))):
                for regex, accepts, clues in named:
                    if not clues or any(map(text.__contains__, clues)):
                        for match in matches(regex, text):
                            if accepts(match[0]):
                                spans.append(Span(*match.span()))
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


def _first_matches(pattern: Pattern, text: str) -> set[str]:
    found: set[str] = set()
    if not pattern.clues or any(map(text.__contains__, pattern.clues)):
        for match in matches(pattern.regex, text):
            found.add(match[0])
            if len(found) > _FEW:
                break
    return found
