"""Ranks catalogue entries against a request.

The base is BM25 over weighted fields, where a word also matches its synonyms and, more weakly, the
words close to it in meaning. A tool then gains for doing what the request's verb asks, and for
having little in its name or summary that the request does not mention.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from ...contract.catalog import ToolEntry
from ..web.result_arguments import RESULT_ARGUMENTS
from .cards import purpose_of, split_summary
from .query import Phrase, Query, action_of, understand
from .terms import is_character, terms
from .vectors import Neighbours

_FIELD_WEIGHTS = {"name": 2.0, "summary": 2.5, "triggers": 3.0, "details": 0.8, "arguments": 0.8}
_SATURATION = 1.5
_LENGTH_EFFECT = 0.5
_CHARACTER_WEIGHT = 0.3
_SYNONYM_WEIGHT = 0.85
_NEIGHBOUR_WEIGHT = 0.85
# A word that is less close can raise a tool, but is not enough to find it.
_CLOSE_ENOUGH = 0.25
_SUBJECT_GAIN = 1.5
_ACTION_GAIN = 1.4
_DEPRECATED_SHARE = 0.8
_UNASKED_DELETE_SHARE = 0.6
(_DELETE,) = terms("delete")
_PATH_PARAMETER = re.compile(r"\{[^{}]*\}")
_METHOD_ACTIONS = {"PUT": "update", "PATCH": "update", "DELETE": "delete"}


@dataclass(frozen=True)
class _Profile:
    name: str
    fields: dict[str, list[str]]
    subjects: list[set[str]]
    """Short statements of what the tool is about: its path, its summary and each trigger."""
    action: str | None
    says_delete: bool
    is_deprecated: bool


class Index:
    def __init__(self, entries: Sequence[ToolEntry], prefix: str) -> None:
        self._tools = [_profile(entry, prefix) for entry in entries]
        counts: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for field, weight in _FIELD_WEIGHTS.items():
            texts = {
                at: text for at, tool in enumerate(self._tools) if (text := tool.fields[field])
            }
            usual = sum(map(len, texts.values())) / (len(texts) or 1)
            for at, text in texts.items():
                damping = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(text) / usual
                for term, count in Counter(text).items():
                    counts[term][at] += weight * count / damping
        self._strengths = {
            term: {at: count / (count + _SATURATION) for at, count in found.items()}
            for term, found in counts.items()
        }
        self._rarities = {
            term: self._rarity((term,), found.values()) for term, found in self._strengths.items()
        }
        self._subjects = [
            [(words, math.fsum(map(self._rarities.__getitem__, words))) for words in tool.subjects]
            for tool in self._tools
        ]
        """For each tool, its subjects with the rarity of all their words."""
        self._neighbours = Neighbours(self._strengths)

    def rank(self, request: str) -> list[str]:
        """The names of the tools that match at all, best first."""
        query = understand(request)
        scores: dict[int, float] = defaultdict(float)
        phrases = set(query.words).union(*query.words.values())
        mentioned = {term: 1.0 for phrase in phrases for term in phrase}
        found: set[int] = set()
        for word, synonyms in query.words.items():
            best = self._word_scores(word, synonyms)
            found.update(best)
            for term, closeness in self._neighbours_of(word, query).items():
                mentioned[term] = max(mentioned.get(term, 0), closeness)
                weight = _NEIGHBOUR_WEIGHT * closeness * self._shared_rarity(word[0], term)
                for at, strength in self._strengths[term].items():
                    best[at] = max(best.get(at, 0), weight * strength)
                if closeness >= _CLOSE_ENOUGH:
                    found.update(self._strengths[term])
            for at, score in best.items():
                scores[at] += score
        worth = {term: self._rarities.get(term, 0) * share for term, share in mentioned.items()}
        for at in found:
            share = self._best_share(at, worth)
            scores[at] *= self._fit(self._tools[at], share, query, mentioned)
        order = sorted(found, key=lambda at: (self._tools[at].name != request, -scores[at], at))
        return [self._tools[at].name for at in order]

    def _neighbours_of(self, word: Phrase, query: Query) -> dict[str, float]:
        is_whole = len(word) == 1 and word[0] in query.whole_words
        return self._neighbours.of(word[0]) if is_whole else {}

    def _shared_rarity(self, word: str, neighbour: str) -> float:
        """A rare neighbour must not count for more than the word itself."""
        return min(self._rarities.get(word, math.inf), self._rarities[neighbour])

    def _word_scores(self, word: Phrase, synonyms: set[Phrase]) -> dict[int, float]:
        own = self._matches(word)
        either = dict(own)
        for synonym in synonyms:
            for at, strength in self._matches(synonym).items():
                either[at] = max(either.get(at, 0), strength)
        # Synonyms share one rarity, or the most obscure of them would win.
        shared = self._rarity((), either.values()) * _SYNONYM_WEIGHT if synonyms else 0
        rarity = self._rarity(word, own.values())
        return {at: max(shared * either[at], rarity * own.get(at, 0)) for at in either}

    def _matches(self, phrase: Phrase) -> dict[int, float]:
        first, *rest = (self._strengths.get(term, {}) for term in phrase)
        for other in rest:
            first = {at: min(strength, other[at]) for at, strength in first.items() if at in other}
        return first

    def _rarity(self, phrase: Phrase, strengths: Iterable[float]) -> float:
        # A passing mention does not make a word common.
        count = sum(min(1, 2 * strength) for strength in strengths)
        rarity = math.log(1 + (len(self._tools) - count + 0.5) / (count + 0.5))
        return rarity * (_CHARACTER_WEIGHT if any(map(is_character, phrase)) else 1)

    def _fit(
        self, tool: _Profile, share: float, query: Query, mentioned: dict[str, float]
    ) -> float:
        fit = 1 + _SUBJECT_GAIN * share
        if tool.action in query.actions or not (query.actions or tool.action == "get"):
            fit *= _ACTION_GAIN
        if tool.says_delete and mentioned.get(_DELETE) != 1:
            fit *= _UNASKED_DELETE_SHARE
        return fit * (_DEPRECATED_SHARE if tool.is_deprecated else 1)

    def _best_share(self, at: int, worth: dict[str, float]) -> float:
        """The largest part of any of the tool's subjects that the request mentions."""
        best = 0.0
        for words, whole in self._subjects[at]:
            if said := words.intersection(worth):
                best = max(best, math.fsum(map(worth.__getitem__, said)) / whole)
        return best


def merged(rankings: Iterable[Iterable[str]]) -> list[str]:
    """The best of each, then the second of each, and so on, since scores do not compare."""
    return [name for name in dict.fromkeys(chain.from_iterable(zip_longest(*rankings))) if name]


def _profile(entry: ToolEntry, prefix: str) -> _Profile:
    purpose = purpose_of(entry)
    summary, details = split_summary(purpose)
    name, operation = entry.name.removeprefix(f"{prefix}_"), entry.operation
    path = _PATH_PARAMETER.sub("", operation[operation.find(" /") + 1 :]) or name
    names = " ".join([name, path, entry.group, *entry.aliases])
    triggers = [terms(trigger) for trigger in entry.use_when]
    fields = {
        "name": list(dict.fromkeys(terms(names))),
        "summary": terms(f"{entry.title or ''} {summary}"),
        "triggers": [term for trigger in triggers for term in trigger],
        "details": terms(details),
        "arguments": list(dict.fromkeys(terms(" ".join(_argument_texts(entry))))),
    }
    subjects = [set(words) for words in (terms(path), fields["summary"], *triggers) if words]
    stated = "get" if entry.risk == "read" else action_of(f"{summary} {name}")
    action = stated or _METHOD_ACTIONS.get(operation.partition(" /")[0])
    is_deprecated = purpose.startswith("Deprecated. ")
    return _Profile(entry.name, fields, subjects, action, stated == "delete", is_deprecated)


def _argument_texts(entry: ToolEntry) -> Iterable[str]:
    for name, schema in entry.input_schema.get("properties", {}).items():
        if name in RESULT_ARGUMENTS:
            continue
        yield name
        if isinstance(schema, dict):
            # Such as the columns under a table's `where`.
            yield from schema.get("properties", ())
            yield from map(str, schema.get("enum", ())[:10])
            if not (description := str(schema.get("description", ""))[:20]).isascii():
                # Beside an English name, this is the only word that a user would say.
                yield description
