"""Shortens a value for a message, and marks what is left out."""

from typing import Any

from .values import json_text, nests_too_deep

# The SDK refuses a message that nests 200 deep, and a result lies some levels inside one.
_MAX_DEPTH = 150


def excerpt(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]} … {text[len(text) - tail:]}"


def abbreviate(value: dict[str, Any], max_chars: int) -> dict[str, Any]:
    """Shortens the longest texts and lists of an object that is read once, such as an error."""
    most = max_chars
    shortened = value
    while (_size(shortened) > max_chars or nests_too_deep(shortened, _MAX_DEPTH)) and most > 1:
        most = most * 3 // 4
        shortened = {key: _shortened(item, most) for key, item in value.items()}
    return shortened


def _shortened(value: Any, most: int, depth: int = 0) -> Any:
    if isinstance(value, str):
        # Codes, tokens and ids stay whole.
        return excerpt(value, max(most * 4 // 5, 64), most // 5)
    if not isinstance(value, dict | list):
        return value
    count = max(most // 10, 1) if depth < most // 10 else 0
    if isinstance(value, list):
        rest = [f"… {len(value) - count} more"] if len(value) > count else []
        return [_shortened(item, most, depth + 1) for item in value[:count]] + rest
    kept = {
        _shortened(key, most): _shortened(value[key], most, depth + 1)
        for key in list(value)[:count]
    }
    return kept | ({"…": f"{len(value) - count} more"} if len(value) > count else {})


def _size(value: Any) -> int:
    return len(json_text(value))
