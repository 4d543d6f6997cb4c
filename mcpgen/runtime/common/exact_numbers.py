"""Reads the numbers in arguments as they were written."""

import math
import re
from decimal import Decimal

# As far as a number given as a string may go. Written out, 1e-999999999 would fill the memory.
_MAX_DIGITS = 1000


def exact_number(text: str) -> float | Decimal:
    """A JSON number as a float, or as a Decimal where a float would change it.

    One that is out of range becomes infinity or NaN, which validation refuses.
    """
    number = float(text)
    if repr(number) == text or math.isinf(number):
        return number
    try:
        exact = Decimal(text)
    except ArithmeticError:
        return math.nan
    if exact == Decimal(repr(number)):
        return number
    return exact if max(len(text), -exact.adjusted()) <= _MAX_DIGITS else math.nan


_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,999})(\.[0-9]{1,1000})?([eE][-+]?[0-9]{1,3})?")


def parse_number(text: str) -> int | Decimal | None:
    match = _NUMBER.fullmatch(text)
    return None if not match else Decimal(text) if match.lastindex else int(text)
