"""Dates and times, stored as text in many spellings or as numbers in many units."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import TEMPORAL, checked, invalid
from ....contract.backends.sql import Column
from ..expressions.fields import COMPARISONS, Comparable
from ..expressions.syntax import Computed
from ..statements import Expression
from . import moments
from .loose import LooseField
from .moments import DAY, NO_UNIT, TextForm, read_text, sort_key
from .stored_times import StoredTimes
from .survey import IS_NOT_TEXT, IS_NUMBER

# Python's driver cannot pass a function text that is not UTF-8.
_MOMENT = "moment(CASE WHEN {{0}} GLOB '*[^ -~]*' THEN NULL ELSE {{0}} END, {unit})"
_NUMBER = re.compile(r"-?\d{1,19}(\.\d+)?", re.ASCII)
_FRACTIONAL = (moments.JULIAN_DAYS, moments.CORE_DATA)


class TimeField(LooseField):
    def among(self, values: list[Any]) -> Expression:
        if not self.survey:
            return sa.or_(*(self.stored == self._previewed(value) for value in values))
        found = [(value, None if _number(value) else self._moment(value)) for value in values]
        wanted = [moment for _, moment in found if moment is not None]
        others = [value for value, moment in found if moment is None]
        conditions = [super().among(others)] if others else []
        if wanted:
            equal = self.sorted(True).in_([self.bind(sort_key(moment)) for moment in wanted])
            conditions.append(sa.and_(*self._near(min(wanted), max(wanted)), equal))
        return sa.or_(*conditions)

    @property
    def other_kinds(self) -> str:
        return f"{self._moment_sql} IS NULL"

    def spellings(self, value: Any) -> list[Expression]:
        number = _number(value)
        if number is not None and self.holds(IS_NOT_TEXT):
            return [self.bind(number)]
        return super().spellings(value)

    def in_range(self, op: str, value: Any) -> Expression:
        compare, number = COMPARISONS[op], _number(value)
        if not self.survey:
            return compare(self.stored, self._previewed(value))
        stored = self._stored
        if (
            number is not None
            and stored.numbers
            and (stored.uniform or stored.unit_code == NO_UNIT)
        ):
            return sa.and_(compare(self.stored, self.bind(number)), self.sql(IS_NUMBER))
        moment = self._moment(value) if number is None else moments.read(number, stored.unit_code)
        if moment is None:
            raise invalid(f"{self.column.name} takes a value of the form 2024-01-31T09:30:00.")
        comparison = compare(self.sql(self._moment_sql), self.bind(sort_key(moment)))
        if not (near := self._near(moment, moment)):
            return comparison
        # An index finds the range, and only the values near its edge need converting.
        reached, other = near if op in ("gt", "gte") else near[::-1]
        return sa.and_(reached, sa.or_(sa.not_(other), comparison))

    def needs_conversion(self) -> bool:
        if self._stored.uniform:
            return False
        self._warn_of_unread("They sort apart from the others.")
        return True

    def sorted(self, converted: bool) -> Expression:
        return self.sql(f"coalesce({self._moment_sql}, {{0}})") if converted else self.stored

    def comparable(self) -> Comparable:
        self._warn_of_unread("No comparison matches those.")
        self._warn_of_doubt(self._stored)
        return Comparable(self.sql(self._moment_sql), "zoned")

    def grouped(self, null_as_empty: bool) -> tuple[Expression, Computed]:
        # Even in one form, a moment's text may differ in the zeros that end it.
        moment = self.sorted(bool(self.survey))
        return moment, Computed(self.stored, moment)

    def period(self, length: int) -> Expression:
        stored = self._stored
        if not self.survey or (stored.uniform and stored.forms and not stored.has_offsets):
            return self.sql(f"substr({{0}}, 1, {length})")
        self._warn_of_unread("Each is a group of its own.")
        self._warn_of_doubt(stored)
        if stored.has_offsets or self._has_hours(stored):
            self.warn("is grouped by the date in UTC, which may not be the local date.")
        return self.sql(f"coalesce(substr(day_of_moment({self._moment_sql}), 1, {length}), {{0}})")

    def extreme(self, function: str) -> Computed:
        if self._stored.uniform:
            return super().extreme(function)
        self._warn_of_unread("Those are left out.")
        return self.extreme_by(function, self.sql(self._moment_sql))

    def assigned(self, given: Any) -> Expression:
        if given is None:
            return super().assigned(given)
        if not self.survey:
            valid = _number(given) is not None or read_text(given)
            return self._previewed(given) if valid else super().assigned(given)
        stored = StoredTimes.of(self.examples_for_write(), self.relation)
        if stored.numbers and (number := _number(given)) is not None:
            return self.bind(number)
        found = self._read(given)
        if not found or not (stored.forms or stored.numbers):
            return super().assigned(given) if self.column.kind in TEMPORAL else self.bind(given)
        if self.column.kind == "date" and stored.forms and not stored.forms[0].separator:
            checked(given, self.column)  # Refuses a time of day.
        if stored.has_several_forms:
            self.warn("holds times in several forms. This one took the newest row's.")
        write = self._as_number if stored.newest_is_number else self._as_text
        return self.bind(write(*found, stored))

    def parameter(self, value: Any, parameter: Column) -> Expression:
        found, stored = read_text(value), self._stored
        if not found or (parameter.kind not in TEMPORAL and not found[1].separator):
            return super().parameter(value, parameter)
        if not stored.uniform:
            self.warn(f"holds times in several forms, so :{parameter.name} may match wrongly.")
        if not stored.forms and not stored.numbers:
            stored = StoredTimes.of(self.examples_for_write(), self.relation)
        moment, given = found
        is_text = stored.forms and not stored.newest_is_number
        if form := stored.text_form(moment) if is_text else stored.newest_unit:
            self._warn_of_zones(given, stored)
            return self.binds.add(parameter.name, form.write(moment))
        if stored.numbers:
            self.warn(f"holds numbers in no known unit, so :{parameter.name} matches wrongly.")
        return super().parameter(value, parameter)

    @cached_property
    def _stored(self) -> StoredTimes:
        if not self.survey:
            return StoredTimes.of([], self.relation)
        stored = StoredTimes.surveyed(self.survey, self.relation)
        if stored.unit and stored.mixes_units:
            taken = stored.unit.name
            self.warn(f"seems to mix units. All its numbers were taken as {taken}, some wrongly.")
        elif stored.mixes_units:
            self.warn("seems to mix units. Each number's unit was told from its size.")
        return stored

    @property
    def _moment_sql(self) -> str:
        return _MOMENT.format(unit=self._stored.unit_code)

    def _previewed(self, value: Any) -> Expression:
        with suppress(ToolError):
            return self._operand(value)
        return self.binds.add(self.column.name, value)

    def _read(self, value: Any) -> tuple[int, TextForm] | None:
        with suppress(ToolError):  # ISO 8601 has forms that no program stores.
            return read_text(value) or read_text(checked(value, self.column))
        return None

    def _moment(self, value: Any) -> int | None:
        """Of a filter's value."""
        if not (found := self._read(value)):
            return None
        stored = self._stored
        self._refuse_offset(found[1], stored)
        self._warn_of_zones(found[1], stored)
        self._warn_of_unread("No date matches those; filter by a value as it is shown.")
        if not found[1].separator and self._has_hours(stored):
            self.warn("holds times of day too, and a date alone stands for midnight UTC.")
        return found[0]

    def _near(self, first: int, last: int) -> list[Expression]:
        """A lower and an upper bound on the stored values of these moments."""
        if not (bounds := self._stored.bounds(first, last)):
            return []
        return [self._compared() >= self.bind(bounds[0]), self._compared() < self.bind(bounds[1])]

    def _as_number(self, moment: int, given: TextForm, stored: StoredTimes) -> int | float:
        name, unit = self.column.name, stored.newest_unit
        if not unit or stored.doubtful or (not given.separator and self._has_hours(stored)):
            raise invalid(f"{name} holds numbers whose meaning is in doubt. Give a number.")
        whole = all(type(each) is int for each in stored.numbers) and unit not in _FRACTIONAL
        number = unit.write(moment)
        if unit.read(number) != moment or (whole and type(number) is float):
            raise invalid(f"{name} holds {unit.name}, so this would be rounded.")
        return number

    def _as_text(self, moment: int, given: TextForm, stored: StoredTimes) -> str:
        self._refuse_offset(given, stored)
        if given.zone and not stored.zoned:
            self.warn("holds times without a UTC offset, and this one was stored with one.")
        if stored.has_offsets and not given.zone:
            self.warn("holds times with UTC offsets, and this one was stored without one.")
        return stored.text_form_keeping_offset(moment, given).write(moment)

    def _has_hours(self, stored: StoredTimes) -> bool:
        """Whether dates are stored as other times than midnight UTC, such as a local midnight."""
        values = self.survey.examples() if self.survey and self.column.kind == "date" else []
        return any((moments.read(value, stored.unit_code) or 0) % DAY for value in values)

    def _refuse_offset(self, given: TextForm, stored: StoredTimes) -> None:
        if given.zone and not stored.zoned and self.column.kind in ("date", "datetime"):
            raise invalid(f"{self.column.name} keeps no UTC offset. Give the time without one.")

    def _warn_of_zones(self, given: TextForm, stored: StoredTimes) -> None:
        if given.offset and not stored.zoned:
            self.warn("holds times without a UTC offset. They were taken as UTC.")
        if not given.zone and stored.has_offsets:
            self.warn("holds times with UTC offsets. A time without one was taken as UTC.")
        self._warn_of_doubt(stored)

    def _warn_of_doubt(self, stored: StoredTimes) -> None:
        if stored.doubtful:
            self.warn("holds numbers, taken as seconds since 1970. They may count from 2001.")

    def _warn_of_unread(self, effect: str) -> None:
        if not self._stored.surely_readable and self.holds(self.other_kinds):
            self.warn(f"holds values that cannot be read as times. {effect}")


def _number(value: Any) -> int | float | None:
    """A result shows a large integer as text."""
    text = str(value) if type(value) in (int, float, Decimal, str) else ""
    if not _NUMBER.fullmatch(text):
        return None
    return float(text) if "." in text or abs(int(text)) >= 2**63 else int(text)
