"""Values into and out of JSON, with nothing rounded."""

import base64
import datetime
import json
import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec

MAX_SAFE_INTEGER = 2**53 - 1
MAX_REPLY_BYTES = 32 * 1024 * 1024
MAX_REQUEST_BYTES = 4 * 1024 * 1024
MAX_NESTING = 200

Warn = Callable[[str], None]
"""Hears of something that reading a reply dropped or replaced."""

_ENCODER = msgspec.json.Encoder(decimal_format="number")
# A first half with no second after it, or a second with no certain first before it.
_LONE_SURROGATE = re.compile(
    r"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<![^\\]\\u[dD][89abAB]..\\u[dD].))"
)
_LONG_TEXT = 1024 * 1024
_KEYS_SHOWN = 10
_LONG_DIGIT_RUN = re.compile(r"[0-9]{16}")


def encode_json(value: Any) -> bytes:
    """Compact UTF-8 JSON. A Decimal is written as an exact number."""
    return _ENCODER.encode(value)


def json_text(value: Any) -> str:
    return _ENCODER.encode(value).decode()


def parse_json(text: str, warn: Warn | None = None) -> Any:
    """Parses a reply. A number that a double would change stays a string. Raises ValueError."""
    try:
        value, may_repeat = _parse_long(text) if len(text) > _LONG_TEXT else _parse_short(text)
    except RecursionError:
        raise ValueError(f"it nests more than {MAX_NESTING} levels deep") from None
    if text.count("[") + text.count("{") > MAX_NESTING and nests_too_deep(value):
        raise ValueError(f"it nests more than {MAX_NESTING} levels deep")
    mended = without_lone_surrogates(value, text)
    if warn and mended is not value and mended != value:
        warn("The reply holds half of a character. It is shown as its escape, as in \\ud83d.")
    if warn and may_repeat and (keys := _repeated_keys(text, mended)):
        listed = ", ".join(json_safe(keys[:_KEYS_SHOWN]))
        warn(f"The reply gives a key several values, of which only the last is shown: {listed}.")
    return mended


def _parse_short(text: str) -> tuple[Any, bool]:
    """The value, and whether an object may give a key twice."""
    return (_CAREFUL_DECODER if _LONG_DIGIT_RUN.search(text) else _DECODER).decode(text), True


def _parse_long(text: str) -> tuple[Any, bool]:
    """Other threads run only during the calls back into Python, so here these are wanted."""
    repeats = False

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal repeats
        members = dict(pairs)
        repeats = repeats or len(members) < len(pairs)
        return members

    value = _decoder(parse_int=_exact_int, object_pairs_hook=as_object).decode(text)
    return value, repeats


def _repeated_keys(text: str, value: Any) -> list[str]:
    # A dropped key takes a colon with it. Counting is far cheaper than a hook for each object.
    colons = text.count(":") + text.count("\\u003a") + text.count("\\u003A")
    if colons == encode_json(value).count(b":"):
        return []
    repeated: dict[str, None] = {}

    def gather(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        kept = dict(pairs)
        if len(kept) < len(pairs):
            repeated.update((key, None) for key, item in pairs if item != kept[key])
        return kept

    json.loads(
        text,
        object_pairs_hook=gather,
        parse_float=str,
        parse_int=str,
        parse_constant=str,
        strict=False,
    )
    return list(repeated)


def without_lone_surrogates(value: Any, text: str) -> Any:
    """JSON `text` can spell half a surrogate pair, which UTF-8 cannot. It is kept as its escape."""

    def mend(node: Any) -> Any:
        if isinstance(node, dict):
            return {json_safe(key): mend(item) for key, item in node.items()}
        if isinstance(node, list):
            return [mend(item) for item in node]
        return json_safe(node) if isinstance(node, str) else node

    return mend(value) if _LONE_SURROGATE.search(text) else value


def nests_too_deep(value: Any, limit: int = MAX_NESTING) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        if not level:
            return False
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)


def json_safe(value: Any) -> Any:
    """A Python value as JSON data: decimals as strings, dates in ISO 8601, bytes in base64."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if abs(value) <= MAX_SAFE_INTEGER else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(Decimal(value))
    if isinstance(value, Decimal):
        return number_text(value)
    if isinstance(value, Mapping):
        return {json_safe(str(key)): json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return msgspec.to_builtins(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


def number_text(number: int | float | Decimal) -> str:
    """Plain digits, with no exponent: `1e-07` gives `0.0000001`."""
    return format(Decimal(str(number)), "f")


def _exact_float(text: str) -> float | str:
    number = float(text)
    shortest = repr(number)
    try:
        return number if shortest == text or Decimal(shortest) == Decimal(text) else text
    except ArithmeticError:  # An exponent beyond even Decimal's range.
        return text


def _exact_int(text: str) -> int | str:
    is_safe = len(text) < 16 or (len(text) < 18 and abs(int(text)) <= MAX_SAFE_INTEGER)
    return int(text) if is_safe else text


_decoder = partial(json.JSONDecoder, parse_float=_exact_float, parse_constant=str, strict=False)
_DECODER = _decoder()
_CAREFUL_DECODER = _decoder(parse_int=_exact_int)
