"""Arguments checked against a column's type, and a driver's values as JSON."""

import base64
import datetime
import math
import re
import struct
import uuid
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ...contract.backends.sql import Column, Kind
from ..errors import ToolError
from ..values import json_safe, json_text, number_text, parse_json

EXAMPLES: dict[Kind, str] = {
    "date": "2024-01-31",
    "time": "09:30:00",
    "datetime": "2024-01-31T09:30:00",
    "zoned": "2024-01-31T09:30:00+08:00",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
TEMPORAL = ("date", "datetime", "zoned")
_EXPECTED: dict[Kind, str] = {
    "integer": "a whole number",
    "decimal": "a number",
    "float": "a number",
    "boolean": "true or false",
    "binary": "base64 text",
    "array": "a list",
    **{kind: f"a value of the form {example}" for kind, example in EXAMPLES.items()},
}
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d")
FRACTION = re.compile(r"\.\d*[1-9]")
_MAX_EXPONENT = 1000
_ESCAPES = {0xDC00 + byte: f"\\x{{{byte:x}}}" for byte in range(128, 256)}


class Undecoded(str):
    """Stored text that is not UTF-8, with an escape for each byte that does not fit.

    The escape ends in a brace, since a mask's pattern would miss a number that follows a digit.
    """

    __slots__ = ("data",)
    data: bytes

    def __new__(cls, data: bytes) -> "Undecoded":
        text = super().__new__(cls, data.decode(errors="surrogateescape").translate(_ESCAPES))
        text.data = data
        return text


def invalid(message: str) -> ToolError:
    return ToolError("invalid_arguments", message)


def conditions_of(condition: Any) -> list[tuple[str, Any]]:
    """A value, or `{op: value}`, as pairs of operator and operand."""
    if isinstance(condition, dict) and "caller" not in condition:
        return list(condition.items())
    return [("eq", condition)]


def checked(value: Any, column: Column) -> Any:
    """The value in the one form that engines expect for its kind. Times stay ISO text."""
    if value is None:
        return None
    try:
        if isinstance(value, dict | list) and column.kind not in ("json", "array"):
            raise TypeError
        if column.kind == "array":
            return _array(value, column.item)
        return _CHECKS.get(column.kind, lambda value: value)(value)
    except (ValueError, TypeError, ArithmeticError, AttributeError):
        expected = _EXPECTED.get(column.kind, "one plain value")
        raise invalid(f"{column.name} takes {expected}.") from None


def as_json(value: Any, column: Column) -> Any:
    """Engines with loose types give a float for a decimal, 1 for true and text for a time."""
    kind = column.kind
    if kind in ("text", "integer") and type(value) in (str, int):
        return json_safe(value)
    if kind == "decimal" and type(value) in (int, float, Decimal):
        text = number_text(value)
        if column.scale is None or not text[-1].isdigit():
            return text
        return with_decimals(text, column.scale)
    if column.single and type(value) is float and as_single(value) == value:
        return json_safe(shortest_single(value))
    if kind == "boolean" and value in (0, 1):
        return bool(value)
    if kind in TEMPORAL and isinstance(value, str) and _DATE_AND_TIME.match(value):
        return value.replace(" ", "T", 1)
    if type(value) is Undecoded:
        if kind == "json":  # Parsed, so that the fields in it are masked.
            with suppress(ValueError):
                return parse_json(value.replace("\\x{", "\\\\x{"))
        return str(value)
    if kind == "json" and type(value) is str:
        try:
            return parse_json(value)
        except ValueError:
            pass  # SQLite and MariaDB may hold anything in such a column.
    return json_safe(value)


def with_decimals(number: str, fewest: int) -> str:
    """Drops or adds trailing zeros, and no other digit."""
    whole, _, fraction = number.partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(fewest, '0')}".removesuffix(".")


def as_single(number: float) -> float:
    """The nearest float of four bytes, or the number itself if it is beyond their range."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return number


def shortest_single(single: float) -> float:
    """The number with the fewest digits that stands for this float of four bytes."""
    shorter = (float(f"{single:.{digits}g}") for digits in range(1, 10))
    return next((number for number in shorter if as_single(number) == single), single)


def _float(value: Any) -> float:
    number = float(value)
    if math.isinf(number) and Decimal(str(value)).is_finite():
        raise OverflowError
    return number


def _decimal(value: Any) -> Decimal:
    number = Decimal(str(int(value) if isinstance(value, bool) else value))
    if not number.is_finite() or abs(number.adjusted()) > _MAX_EXPONENT:
        raise ValueError
    return number


def _integer(value: Any) -> int:
    number = _decimal(value)
    if number != int(number):
        raise ValueError
    return int(number)


def _boolean(value: Any) -> bool:
    return bool(["false", "true", "0", "1"].index(str(value).lower()) % 2)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)


def _zoned(text: str) -> str:
    # Python keeps six digits of a second; Oracle and SQL Server keep more.
    fraction = FRACTION.search(text)
    whole = datetime.datetime.fromisoformat(text).isoformat(timespec="seconds")
    return whole[:19] + (fraction[0] if fraction else "") + whole[19:]


def _datetime(text: str) -> str:
    if datetime.datetime.fromisoformat(text).tzinfo:  # The database would drop it silently.
        raise ValueError
    return _zoned(text)


def _array(value: Any, kind: Kind) -> list[Any]:
    """Only bytes and JSON are converted: the database checks the other kinds from their text."""
    if not isinstance(value, list):
        raise TypeError

    def convert(item: Any) -> Any:
        if isinstance(item, list) and kind != "json":
            return _array(item, kind)
        return _CHECKS[kind](item) if item is not None and kind in ("binary", "json") else item

    return [convert(item) for item in value]


_CHECKS: dict[Kind, Callable[[Any], Any]] = {
    "integer": _integer,
    "decimal": _decimal,
    "float": _float,
    "boolean": _boolean,
    "text": _text,
    "date": lambda text: datetime.date.fromisoformat(text).isoformat(),
    "time": _text,
    "datetime": _datetime,
    "zoned": _zoned,
    "uuid": lambda text: str(uuid.UUID(text)),
    "binary": lambda text: base64.b64decode(text, validate=True),
    "json": json_text,
}
