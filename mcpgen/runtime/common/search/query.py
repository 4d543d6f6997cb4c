"""What a request asks for: its words, each with those that may stand in for it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from .terms import is_character, terms, units
from .vectors import chinese_words
from .vocabulary import ACTIONS, OPENINGS, QUESTIONS, SYNONYMS

Phrase = tuple[str, ...]
_LONGEST_PHRASE = 4
_QUESTION = re.compile(QUESTIONS, re.IGNORECASE)
_OPENING = re.compile(OPENINGS, re.IGNORECASE)
_NAME_PART = re.compile("[a-z]{3,}")
_CLAUSE_END = re.compile(r"[,;，；。]|\. ")
# Ids, numbers and addresses are the call's values, and say nothing of the tool.
_VALUE = re.compile(r"[\w.+-]+@[\w.-]+|(?<![A-Za-z0-9])[0-9]+(?![A-Za-z0-9])", re.ASCII)


@dataclass(frozen=True)
class Query:
    words: dict[Phrase, set[Phrase]]
    """Each word or known phrase, with its synonyms."""
    actions: set[str]
    """Those of get, create, update and delete that it asks for."""
    whole_words: set[str]
    """Those of `words` that have a meaning, unlike a chance pair of characters."""


def understand(text: str) -> Query:
    text, openings = _OPENING.subn(" ", text)
    wording = _VALUE.sub(" ", text)
    said = terms(wording)
    whole_words = {*filter(str.isascii, said), *chinese_words(wording)}
    # Names are often run together, as in orderitems.
    joined = terms(" ".join(map("".join, pairwise(_NAME_PART.findall(wording.lower())))))
    synonyms, actions = _vocabulary()
    words: dict[Phrase, set[Phrase]] = {
        (term,): set() for term in (*said, *sorted(whole_words), *joined)
    }
    phrases = _known_phrases(units(text))
    for phrase in phrases:
        words.setdefault(_searched(phrase), set()).update(synonyms[phrase])
    is_question = any(map(_QUESTION.search, _CLAUSE_END.split(text)))
    asked = {actions[phrase] for phrase in phrases if phrase in actions}
    if openings:
        asked.add("get")
    return Query(words, {"get"} if is_question else asked, whole_words)


def action_of(summary: str) -> str | None:
    """The first of get, create, update and delete that a tool's summary or name states."""
    _, actions = _vocabulary()
    return next((actions[each] for each in _known_phrases(units(summary)) if each in actions), None)


def _known_phrases(units: list[str]) -> list[Phrase]:
    """The longest at each place, so that 查看 is not also read as 查 and 看."""
    synonyms, _ = _vocabulary()
    found, at = [], 0
    while at < len(units):
        options = (tuple(units[at : at + size]) for size in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((option for option in options if option in synonyms), ())
        found += [phrase] if phrase else []
        at += len(phrase) or 1
    return found


def _searched(phrase: Phrase) -> Phrase:
    """A phrase as the index holds it: characters in pairs, and words as they are."""
    if len(phrase) > 1 and all(map(is_character, phrase)):
        return tuple(map(str.__add__, phrase, phrase[1:]))
    return phrase


@cache
def _vocabulary() -> tuple[dict[Phrase, set[Phrase]], dict[Phrase, str]]:
    synonyms: dict[Phrase, set[Phrase]] = defaultdict(set)
    for line in (*SYNONYMS.strip().splitlines(), *ACTIONS.values()):
        given, _, meant = line.partition(">")
        for phrase in _phrases(given):
            synonyms[phrase].update(_searched(other) for other in _phrases(meant or given))
    actions = {phrase: action for action, line in ACTIONS.items() for phrase in _phrases(line)}
    return dict(synonyms), actions


def _phrases(line: str) -> list[Phrase]:
    return [tuple(units(phrase)) for phrase in line.split(",")]
