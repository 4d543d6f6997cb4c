"""Values and lists, short enough for a line of a report."""

import json
from typing import Any

_MOST_CHARS = 120
_MOST_NAMES = 8


def clipped(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 1]}…"


def shown(value: Any) -> str:
    return clipped("none" if value is None else json.dumps(value, ensure_ascii=False), _MOST_CHARS)


def listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")
