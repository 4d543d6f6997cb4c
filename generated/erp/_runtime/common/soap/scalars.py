"""Simple values to and from XML text. Both directions raise ValueError rather than change one."""

import base64
import calendar
import re
from decimal import Decimal
from typing import Any

from ...contract.backends.soap import Kind, Type
from ..values import MAX_SAFE_INTEGER, number_text, parse_json
from ..web.base64_text import decode_base64
from .names import XML_SPACE

_MAX_EXPONENT = 4000
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_INTEGER = re.compile(r"[+-]?[0-9]++")
_SURELY_SAFE_DIGITS = 15
_NUMBER = re.compile(r"[+-]?([0-9]++\.?+[0-9]*+|\.[0-9]++)([eE][+-]?[0-9]{1,9})?")
_DATE = r"(?P<year>-?\d{4,9})-(?P<month>0[1-9]|1[0-2])-(?P<day>0[1-9]|[12]\d|3[01])"
_TIME = r"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?|24:00:00(\.0+)?)"
_ZONE = r"(Z|[+-]\d\d:[0-5]\d)?"
_DURATION = r"-?P(?=.)(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?"
_FORMS = {
    kind: (re.compile(pattern, re.ASCII), wanted)
    for kind, pattern, wanted in [
        ("date", _DATE + _ZONE, "a date such as 2024-01-31"),
        ("dateTime", f"{_DATE}T{_TIME}{_ZONE}", "a date and time such as 2024-01-31T09:00:00"),
        ("time", _TIME + _ZONE, "a time such as 09:00:00"),
        ("duration", _DURATION, "a duration such as P1DT2H"),
    ]
}


def to_text(value: Any, kind: Type) -> str:
    text = _as_text(value, kind.kind)
    if (kind.total_digits, kind.fraction_digits) != (None, None):
        _check_digits(text, kind)
    return text


def _as_text(value: Any, kind: Kind) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float | Decimal):
        return _number_to_text(value, kind)
    if not isinstance(value, str):
        raise ValueError("must be a single value, not a list or an object")
    if kind == "base64Binary":
        return base64.b64encode(decode_base64(value)).decode()
    if kind in _FORMS and not _has_form(value, kind):
        raise ValueError(f"must be {_FORMS[kind][1]}")
    return value


def from_text(text: str, kind: Kind) -> Any:
    if kind in ("string", "any"):
        return text
    text = text.strip(XML_SPACE)
    if kind == "integer":
        if not _INTEGER.fullmatch(text):
            raise ValueError("an integer")
        if len(text) <= _SURELY_SAFE_DIGITS:
            return int(text)
        exact = Decimal(text)
        return int(exact) if exact.copy_abs() <= MAX_SAFE_INTEGER else text
    if kind == "boolean":
        if text.lower() not in _BOOLEANS:
            raise ValueError("a boolean")
        return _BOOLEANS[text.lower()]
    if kind == "float" and text in ("NaN", "INF", "+INF", "-INF"):
        return text
    if kind in ("decimal", "float"):
        if not _NUMBER.fullmatch(text):
            raise ValueError("a number")
        # XML allows `+1` and `.5`, which Decimal respells as JSON has them.
        number = parse_json(str(Decimal(text))) if kind == "float" else text
        return text if isinstance(number, str) else number
    return "".join(text.split()) if kind == "base64Binary" else text


def _number_to_text(number: int | float | Decimal, kind: Kind) -> str:
    exact = Decimal(str(number))
    if not exact.is_finite() or abs(exact.adjusted()) > _MAX_EXPONENT:
        raise ValueError("is too large or too small to write out")
    if kind == "integer":
        if exact != exact.to_integral_value():
            raise ValueError("must be a whole number")
        return str(int(exact))
    return str(number) if kind == "float" else number_text(exact)


def _check_digits(text: str, kind: Type) -> None:
    """A service would round what has more. XSD does not count leading or trailing zeros."""
    whole, _, fraction = text.strip().lstrip("+-0").partition(".")
    decimals = len(fraction.rstrip("0"))
    if kind.fraction_digits is not None and decimals > kind.fraction_digits:
        raise ValueError(f"must have at most {kind.fraction_digits} decimal places")
    if kind.total_digits is not None and len(whole) + decimals > kind.total_digits:
        raise ValueError(f"must have at most {kind.total_digits} digits")


def _has_form(text: str, kind: Kind) -> bool:
    match = _FORMS[kind][0].fullmatch(text)
    if match is None:
        return False
    if kind in ("date", "dateTime"):
        year, month, day = map(int, match.group("year", "month", "day"))
        return day <= calendar.monthrange(2000 + year % 400, month)[1]
    return True
