"""Which words are close in meaning, from a table of word vectors that is read on the first search.

A vector keeps only the sign of each dimension, as the bits of one number. Two are then compared by
counting the bits in which they differ, which plain Python does fast.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from .terms import is_character

# Its source and terms are in word_vectors.license.
_TABLE = Path(__file__).with_name("word_vectors.txt")
_HAN = re.compile("[\u4e00-\u9fff]+")
_LONGEST_WORD = 4
# In differing bits, of 384. Unrelated words differ in about half.
_SAME = 58
_UNRELATED = 154


class Neighbours:
    """Finds, among some terms, those that mean much the same as a word."""

    def __init__(self, terms: Iterable[str]) -> None:
        known = (term for term in terms if term in _table() and not is_character(term))
        self._vectors = {term: _vector(term) for term in known}

    def of(self, word: str) -> dict[str, float]:
        """Each with its closeness, from 0 to 1."""
        if word not in _table():
            return {}
        own = _vector(word)
        return {
            term: min(1, (_UNRELATED - distance) / (_UNRELATED - _SAME))
            for term, vector in self._vectors.items()
            if (distance := (own ^ vector).bit_count()) < _UNRELATED and term != word
        }


def chinese_words(text: str) -> Iterator[str]:
    """The longest that the table has at each place."""
    for run in _HAN.findall(text):
        while run:
            options = (run[:size] for size in range(_LONGEST_WORD, 1, -1))
            word = next((option for option in options if option in _table()), run[0])
            yield word
            run = run.removeprefix(word)


def _vector(word: str) -> int:
    return int.from_bytes(base64.b64decode(_table()[word]))


@cache
def _table() -> dict[str, str]:
    """Each English stem or Chinese word, with its vector in base64."""
    cells = _TABLE.read_text(encoding="utf-8").split()
    return dict(zip(cells[::2], cells[1::2], strict=True))
