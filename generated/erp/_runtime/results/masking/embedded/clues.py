"""A quick test that spares most texts the reading."""

import re
from collections.abc import Collection

from ..pairs import LONGEST_NAME
from ..scanning import STEP

# An escaped letter may spell a name so that no other clue shows.
_ESCAPED_LETTERS = {
    "\\": r"\\u(?!00[0-3])",
    "#": r"#(?:x0*[4-7].|x[0-9a-f]{3,6}|0*(?:6[5-9]|[7-9][0-9])|[0-9]{3,7});",
    "%": r"%(?:2[35]|5cu|[46][1-9a-f]|[57][0-9a]|[c-f][0-9a-f])",
}
_WORD = re.compile(r"\w*")


class Clues:
    def __init__(self, clues: Collection[str]) -> None:
        """One of these regexes is found in each wanted name, in lower case."""
        starts = [(_WORD.findall(clue)[0], clue) for clue in dict.fromkeys(clues)]
        self._clues = [
            (start, re.compile(clue).search) for start, clue in (*starts, *_ESCAPED_LETTERS.items())
        ]

    def stand_in(self, text: str) -> bool:
        if len(text) > STEP + LONGEST_NAME:
            starts = range(0, len(text), STEP)
            return any(self.stand_in(text[at : at + STEP + LONGEST_NAME]) for at in starts)
        lower = text.lower()
        # Looking for a clue's plain start costs a fraction of what its regex does.
        for start, search in self._clues:  # noqa: SIM110
            if start in lower and search(lower):
                return True
        return False
