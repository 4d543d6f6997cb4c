"""Whether a call's arguments are those that a task expects."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ...runtime.common.exact_numbers import parse_number


def wrong_arguments(expected: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
    return [name for name, value in expected.items() if not _fits(value, given.get(name))]


def _fits(expected: Any, given: Any) -> bool:
    """An object may hold more than is expected, and a number may come as text, as in a call."""
    if isinstance(expected, dict):
        return isinstance(given, dict) and all(
            _fits(expected[key], given.get(key)) for key in expected
        )
    if isinstance(expected, list):
        is_as_long = isinstance(given, list) and len(given) == len(expected)
        return is_as_long and all(map(_fits, expected, given))
    if isinstance(expected, str) and isinstance(given, str):
        return expected == given
    number = _number(expected)
    return expected is given if number is None else number == _number(given)


def _number(value: Any) -> int | Decimal | None:
    return None if isinstance(value, bool) else parse_number(str(value))
