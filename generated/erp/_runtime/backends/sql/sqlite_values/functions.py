"""SQL functions for what SQLite cannot do itself: exact decimals, and times in any form."""

import decimal
import sqlite3
from decimal import Decimal
from functools import partial
from operator import gt, lt
from typing import Any

from ....common.values import number_text
from .moments import sql_day, sql_moment

_EXACT = decimal.Context(prec=decimal.MAX_PREC, traps=[])


def define_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("moment", 2, sql_moment, deterministic=True)
    connection.create_function("day_of_moment", 1, sql_day, deterministic=True)
    connection.create_function("decimal_add", 2, _decimal_add, deterministic=True)
    aggregates: list[tuple[str, int, Any]] = [
        ("decimal_sum", 1, _DecimalSum),
        ("value_at_min", 2, partial(_ValueAt, lt)),
        ("value_at_max", 2, partial(_ValueAt, gt)),
    ]
    for aggregate in aggregates:
        connection.create_aggregate(*aggregate)


def exact_sum(first: Any, second: Any) -> Decimal:
    """A double stands for the shortest decimal that gives it, which is how results show it."""
    return _EXACT.add(Decimal(str(first)), Decimal(str(second)))


def stored_number(number: Decimal) -> int | float | str:
    """Text if SQLite has no such number."""
    if number == int(number) and abs(number) < 2**63:
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else number_text(number)


def _decimal_add(first: Any, second: Any) -> int | float | str:
    return stored_number(exact_sum(first, second))


class _DecimalSum:
    total: Decimal | None = None

    def step(self, value: Any) -> None:
        if value is not None:
            self.total = exact_sum(0 if self.total is None else self.total, value)

    def finalize(self) -> str | None:
        return None if self.total is None else number_text(self.total)


class _ValueAt:
    """The value beside the least or the greatest key."""

    def __init__(self, beats: Any) -> None:
        self._beats = beats
        self._key = self._value = None

    def step(self, key: Any, value: Any) -> None:
        if key is not None and (self._key is None or self._beats(key, self._key)):
            self._key, self._value = key, value

    def finalize(self) -> Any:
        return self._value
