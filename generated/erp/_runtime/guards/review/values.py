"""Writes a value or a name so that it can pass neither for another nor for a review's own line."""

import json
import re
from typing import Any

from ...common.values import json_text

_PLAIN_NAME = re.compile(r"[\w@#$-]{1,64}")
# Python calls these printable, yet they show as nothing: fillers, blanks and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\ufe00-\ufe0e\U000e0100-\U000e01ef]"
)
# Enough spaces would wrap, and so start what looks like a new line.
_SPACES = re.compile("[ \u3000]{4,}")


def readable(value: Any) -> str:
    """JSON on one line, with what would be invisible or reorder the text spelt out."""
    text = json_text(value)
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c == "\u3000" else _escaped(c) for c in text)
    text = _BLANK.sub(lambda blank: _escaped(blank[0]), text)
    return _SPACES.sub(lambda run: f"\\({len(run[0])} spaces)", text)


def readable_name(name: str) -> str:
    """An open object's keys, and a user's name, come from the caller too."""
    return name if _PLAIN_NAME.fullmatch(name) and not _BLANK.search(name) else readable(name)


def one_line(words: str, most: int) -> str:
    """For the words of an overlay or a spec."""
    text = " ".join("".join(c if c.isprintable() else " " for c in words[: most * 4]).split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _escaped(character: str) -> str:
    return json.dumps(character)[1:-1] if character != "\x7f" else "\\u007f"
