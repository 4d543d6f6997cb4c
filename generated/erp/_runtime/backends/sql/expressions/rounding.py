"""Values that a column would change, without a word, to store them."""

import re
from decimal import Decimal
from typing import Any

import msgspec

from ....common.sql.values import FRACTION, as_single, checked, invalid, shortest_single
from ....common.values import number_text
from ....contract.backends.sql import Column

_LAST_FRACTION = re.compile(r"\.(\d*[1-9])0*\D*$")
_OFFSET = re.compile(r"\d ?[Zz+-]")
_KEEPS_OFFSET = re.compile("timetz|with time zone")


def refuse_loss(value: Any, column: Column) -> None:
    """For a checked value with more digits than the column declares, or an offset it lacks."""
    if value is None:
        return
    if column.kind == "array":
        _refuse_loss_of_items(value, column)
        return
    if column.kind == "time" and _OFFSET.search(value) and not _KEEPS_OFFSET.search(column.type):
        raise invalid(f"{column.name} keeps no UTC offset. Give the time without one.")
    if column.scale is None or not value:
        return
    if column.kind in ("decimal", "integer", "float"):
        whole, _, fraction = number_text(value).partition(".")
        needed = len(fraction.rstrip("0")) or len(whole.rstrip("0")) - len(whole)
        kept = f"{column.scale} decimals" if column.scale >= 0 else f"steps of {10**-column.scale}"
    elif column.kind == "unknown":  # Such as PostgreSQL's money, which is written "$1,000.50".
        text = number_text(value) if isinstance(value, float | Decimal) else str(value)
        needed = len(digits[1]) if (digits := _LAST_FRACTION.search(text)) else 0
        kept = f"{column.scale} decimals"
    else:
        needed = len(digits[0]) - 1 if (digits := FRACTION.search(value)) else 0
        kept = f"{column.scale} decimals of a second"
    if needed > column.scale:
        raise invalid(f"{column.name} keeps {kept}, so this would be rounded.")


def _refuse_loss_of_items(items: list[Any], column: Column) -> None:
    if column.scale is None:
        return
    single = msgspec.structs.replace(column, kind=column.item)
    for item in items:
        if isinstance(item, list):
            _refuse_loss_of_items(item, column)
        elif re.search(r"\d", str(item)):  # NaN and infinity are the database's to read.
            refuse_loss(checked(item, single), single)


def rounding_warning(given: Any, column: Column) -> str | None:
    """For a valid value, as it was given, that falls between two which the column's type has."""
    if given is None:
        return None
    if column.kind == "array" and column.item == "float":
        item = msgspec.structs.replace(column, kind="float")
        numbers = (each for each in given if re.search(r"\d", str(each)))
        found = (rounding_warning(n, column if isinstance(n, list) else item) for n in numbers)
        return next(filter(None, found), None)
    kept = None
    if column.kind == "float":
        kept = _kept_of_float(given, column)
    elif column.kind == "datetime" and column.ticks:
        kept = _kept_of_time(checked(given, column), column.ticks)
    return kept and f"{column.name} is {column.type}, which keeps {kept}, so the value is rounded."


def _kept_of_float(given: Any, column: Column) -> str | None:
    number = checked(given, column)
    meant = Decimal(str(int(given) if isinstance(given, bool) else given))
    if column.single:
        number = as_single(number)
    shown = shortest_single(number) if column.single else number
    if not meant.is_finite() or meant in (Decimal(repr(shown)), Decimal(number)):
        return None
    return f"about {7 if column.single else 16} digits"


def _kept_of_time(text: str, ticks: int) -> str | None:
    seconds = Decimal(text[17:])
    # A tick is shown to the millisecond: .003 and .007 stand for 1/300 and 2/300.
    nearest = round(seconds * ticks / 60) * Decimal(60) / ticks
    if round(nearest, 3) == seconds:
        return None
    return "whole minutes" if ticks == 1 else f"steps of 1/{ticks // 60} second"
