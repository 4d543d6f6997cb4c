"""The forms in which programs store a time. A moment is nanoseconds since 1970, in UTC."""

import datetime
import math
import re
from decimal import Decimal
from typing import Any, NamedTuple

SECOND = 10**9
DAY = 86_400 * SECOND
_EPOCH = datetime.datetime(1970, 1, 1)
_FIRST, _END = -719_162 * DAY, 2_932_897 * DAY  # The years 1 and 10000.
# Go's drivers add a zone's name and a reading of the monotonic clock.
_TEXT = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:(?P<separator>[T ])(?P<time>\d\d:\d\d(?::\d\d)?)"
    r"(?:\.(?P<fraction>\d{1,9}))?"
    r"(?P<zone> ?(?:Z|UTC|(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?(?: [A-Z\d+-]+)?))?"
    r"(?: m=[+-][\d.]+)?)?",
    re.ASCII,
)


class TextForm(NamedTuple):
    separator: str
    """Empty for a date alone."""
    digits: int
    zone: str
    offset: int

    def write(self, moment: int) -> str:
        """With more digits, or a time, if the moment needs them."""
        seconds, rest = divmod(moment + self.offset, SECOND)
        text = (_EPOCH + datetime.timedelta(seconds=seconds)).isoformat(self.separator or " ")
        if not self.separator and not moment % DAY:
            return text[:10]
        fraction = f"{rest:09d}".rstrip("0").ljust(self.digits, "0")
        return f"{text}{'.' if fraction else ''}{fraction}{self.zone}"


class Unit(NamedTuple):
    name: str
    size: int
    zero: int
    low: float
    high: float
    """`low` and `high` bound the numbers of present times, which no two units share."""

    def read(self, number: int | float) -> int | None:
        if not math.isfinite(number):
            return None
        if isinstance(number, int) and self.size != DAY:
            moment = number * self.size + self.zero
        else:  # A double holds a Julian day to the millisecond, and seconds to the microsecond.
            exact = Decimal(repr(number)) * self.size + self.zero
            moment = round(int(exact), -6 if self.size == DAY else -3)
        return moment if _FIRST <= moment < _END else None

    def write(self, moment: int) -> int | float:
        whole, rest = divmod(moment - self.zero, self.size)
        return (moment - self.zero) / self.size if rest else whole


UNITS = (
    Unit("Julian days", DAY, -4_881_175 * DAY // 2, 2.3e6, 2.6e6),
    Unit("seconds since 1970", SECOND, 0, 10**9, 42 * 10**8),
    Unit("milliseconds since 1970", 10**6, 0, 10**12, 42 * 10**11),
    Unit("microseconds since 1970", 10**3, 0, 10**15, 42 * 10**14),
    Unit(".NET ticks", 100, _FIRST, 59 * 10**16, 67 * 10**16),
    Unit("nanoseconds since 1970", 1, 0, 10**18, 42 * 10**17),
    Unit("seconds since 2001", SECOND, 978_307_200 * SECOND, 0, 0),
)
JULIAN_DAYS, SECONDS, MILLISECONDS, MICROSECONDS, _, _, CORE_DATA = UNITS
SIZES = {unit: (unit.low, unit.high) for unit in UNITS if unit.high} | {
    unit: (unit.low * 26 // 100, unit.high) for unit in (SECONDS, MILLISECONDS, MICROSECONDS)
}
"""The numbers whose size tells their unit, the coarsest first. Before 1978, a time in milliseconds
is also one in seconds, such as the year 9999 that stands for "never"."""
BY_SIZE, NO_UNIT = -1, -2
"""A unit's code, for SQL, is its index in UNITS or one of these: each number's size tells its unit;
numbers are no times."""


def read_text(value: Any) -> tuple[int, TextForm] | None:
    match = _TEXT.fullmatch(value) if isinstance(value, str) else None
    if not match:
        return None
    try:
        local = datetime.datetime.fromisoformat(f"{match['day']}T{match['time'] or '00:00'}")
    except ValueError:
        return None
    minutes = int(match["hours"] or 0) * 60 + int(match["minutes"] or 0)
    offset = minutes * 60 * SECOND * (-1 if match["sign"] == "-" else 1)
    fraction, elapsed = match["fraction"] or "", local - _EPOCH
    moment = elapsed.days * DAY + elapsed.seconds * SECOND + int(fraction.ljust(9, "0")) - offset
    return moment, TextForm(match["separator"] or "", len(fraction), match["zone"] or "", offset)


def present_unit(number: float) -> Unit | None:
    return next((unit for unit in UNITS if unit.low <= number < unit.high), None)


def unit_of(number: float, code: int) -> Unit | None:
    if code == BY_SIZE:
        return next((unit for unit, (low, high) in SIZES.items() if low <= number < high), None)
    return UNITS[code] if code >= 0 else None


def read(value: Any, unit_code: int) -> int | None:
    if type(value) not in (int, float):
        found = read_text(value)
        return found[0] if found else None
    unit = unit_of(value, unit_code)
    return unit.read(value) if unit else None


def fraction_digits(stored: set[int], has_fraction: bool) -> int:
    """To how many digits a second's fraction is padded, beside values that have these many."""
    # Django and others leave out a fraction of zero. .NET and Go drop its trailing zeros.
    padded = len(stored) == 1 or (has_fraction and len(stored - {0}) == 1)
    return max(stored) if padded else 0


def sort_key(moment: int) -> str:
    """Text, since SQLite's integers cannot hold every moment."""
    return f"{moment - _FIRST + 2 * DAY:022d}"


def sql_moment(value: Any, unit_code: int) -> str | None:
    moment = read(value, unit_code)
    return None if moment is None else sort_key(moment)


def sql_day(key: str | None) -> str | None:
    """The date in UTC of a `sort_key`."""
    ordinal = int(key) // DAY - 1 if key else 0
    is_date = 1 <= ordinal <= datetime.date.max.toordinal()
    return datetime.date.fromordinal(ordinal).isoformat() if is_date else None


def far_from_limits(moment: int) -> bool:
    return _FIRST + 3 * DAY < moment < _END - 3 * DAY
