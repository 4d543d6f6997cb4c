"""Dates and times, stored as text in many spellings or as numbers in many units."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from statistics import median_low
from typing import Any

import sqlalchemy as sa

from ....common.errors import ToolError
from ....common.sql.values import TEMPORAL, checked, invalid
from ....contract.sql import Column, Relation
from ..fields import COMPARISONS
from ..statements import Expression
from . import moments
from .loose import IS_NUMBER, LooseField
from .moments import BY_SIZE, DAY, NO_UNIT, UNITS, TextForm, read_text, sort_key

# Python's driver cannot pass a function text that is not UTF-8.
_MOMENT = "moment(CASE WHEN {{0}} GLOB '*[^ -~]*' THEN NULL ELSE {{0}} END, {unit})"
_UNLIKE_TEXT = (
    "typeof({0}) <> 'text' OR {0} NOT GLOB ? OR ltrim(substr({0}, 12), '0123456789:.') <> ?"
)
_NUMBER = re.compile(r"-?\d{1,19}(\.\d+)?", re.ASCII)


@dataclass
class _Stored:
    """What some of a column's values, the newest first, say of its form."""

    forms: list[TextForm]
    numbers: list[int | float]
    unit: int
    newest_is_number: bool
    doubtful: bool

    @classmethod
    def of(cls, examples: list[Any], relation: Relation) -> "_Stored":
        forms = [found[1] for value in examples if (found := read_text(value))]
        numbers = [value for value in examples if type(value) in (int, float) and value]
        newest = next((v for v in examples if v in numbers or read_text(v)), None)
        unit = _unit(numbers, relation)
        early = unit == UNITS.index(moments.SECONDS) and max(numbers) < moments.SECONDS.low
        return cls(forms, numbers, unit, newest in numbers, doubtful=early)

    @property
    def zoned(self) -> bool:
        return bool(self.numbers) or any(form.zone for form in self.forms)


def _unit(numbers: list[int | float], relation: Relation) -> int:
    if not numbers:
        return NO_UNIT
    if relation.find("Z_ENT") and relation.find("Z_PK"):
        return UNITS.index(moments.CORE_DATA)
    present = set(map(moments.present_unit, numbers))
    if len(present) > 1 and None not in present:
        return BY_SIZE
    unit = _likely_unit(median_low(map(abs, numbers)))
    return UNITS.index(unit) if unit else NO_UNIT


def _likely_unit(size: float) -> moments.Unit | None:
    older = (moments.SECONDS, moments.MILLISECONDS, moments.MICROSECONDS)
    return moments.present_unit(size) or next(
        (u for u in older if u.low / 10 <= size < u.low), None
    )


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

    def spellings(self, value: Any) -> list[Expression]:
        number = _number(value)
        if number is not None and self.survey and self.survey.holds("{0} < ''"):
            return [self.bind(number)]
        self.strays = f"{self._moment_sql} IS NULL"
        return super().spellings(value)

    def beyond(self, op: str, value: Any) -> Expression:
        compare, number = COMPARISONS[op], _number(value)
        if not self.survey:
            return compare(self.stored, self._previewed(value))
        stored, uniform = self._stored
        if number is not None and stored.numbers and (uniform or stored.unit == NO_UNIT):
            return sa.and_(compare(self.stored, self.bind(number)), self.sql(IS_NUMBER))
        moment = self._moment(value) if number is None else moments.read(number, stored.unit)
        if moment is None:
            raise invalid(f"{self.column.name} takes a value of the form 2024-01-31T09:30:00.")
        comparison = compare(self.sql(self._moment_sql), self.bind(sort_key(moment)))
        if not (near := self._near(moment, moment)):
            return comparison
        # An index finds the range, and only the values near its edge need converting.
        reached, other = near if op in ("gt", "gte") else near[::-1]
        return sa.and_(reached, sa.or_(sa.not_(other), comparison))

    def needs_conversion(self) -> bool:
        if not self.survey or self._stored[1]:
            return False
        self._warn_of_unread("They sort apart from the others.")
        return True

    def sorted(self, converted: bool) -> Expression:
        return self.sql(f"coalesce({self._moment_sql}, {{0}})") if converted else self.stored

    def assigned(self, given: Any) -> Expression:
        if given is None:
            return super().assigned(given)
        if not self.survey:
            valid = _number(given) is not None or read_text(given)
            return self._previewed(given) if valid else super().assigned(given)
        stored = _Stored.of(self.examples_for_write(), self.relation)
        if stored.numbers and (number := _number(given)) is not None:
            return self.bind(number)
        found = self._read(given)
        if not found or not (stored.forms or stored.numbers):
            return self.bind(given) if self._is_text else super().assigned(given)
        moment, form = found
        name = self.column.name
        if self.column.kind == "date" and stored.forms and not stored.forms[0].separator:
            checked(given, self.column)
        if stored.newest_is_number:
            unit = self._newest_unit(stored)
            if not unit or stored.doubtful or (not form.separator and self._has_hours(stored)):
                raise invalid(f"{name} holds numbers whose meaning is in doubt. Give a number.")
            whole = all(type(each) is int for each in stored.numbers) and unit not in _FRACTIONAL
            number = unit.write(moment)
            if unit.read(number) != moment or (whole and type(number) is float):
                raise invalid(f"{name} holds {unit.name}, so this would be rounded.")
        if form.zone and not stored.zoned:
            self._refuse_offset()
        if len({(f.separator, bool(f.zone)) for f in stored.forms}) + bool(stored.numbers) > 1:
            self.warn("holds times in several forms. This one took the newest row's.")
        return self.bind(self._written(moment, form, stored, keep_offset=True))

    def parameter(self, value: Any, parameter: Column) -> Expression:
        found = read_text(value)
        stored, uniform = self._stored
        if not found or (parameter.kind not in TEMPORAL and not found[1].separator):
            return super().parameter(value, parameter)
        if not uniform:
            self.warn(f"holds times in several forms, so :{parameter.name} may match wrongly.")
        if not stored.forms and not stored.numbers:
            stored = _Stored.of(self.examples_for_write(), self.relation)
        if not (self._newest_unit(stored) if stored.newest_is_number else stored.forms):
            if stored.numbers:
                self.warn(f"holds numbers in no known unit, so :{parameter.name} matches wrongly.")
            return super().parameter(value, parameter)
        self._warn_of_zones(found[1], stored)
        return self.binds.add(parameter.name, self._written(*found, stored, keep_offset=False))

    @property
    def _is_text(self) -> bool:
        return self.column.kind not in TEMPORAL

    @cached_property
    def _stored(self) -> tuple[_Stored, bool]:
        """Also whether every value has one form, in which text or numbers sort as times do."""
        assert self.survey
        examples = self.survey.examples()
        first, unlike = examples[0] if examples else "", []
        if found := read_text(first):
            form = found[1]
            # A "Z" sorts after the point of a fraction.
            rest = "?" * (len(first) - 11) if "Z" in form.zone or not form.separator else "*"
            pattern = f"[0-9][0-9][0-9][0-9]-??-??{form.separator}{rest}"
            unlike = self.survey.examples(_UNLIKE_TEXT, pattern, form.zone)
        elif isinstance(first, int | float):
            unit = moments.present_unit(first)
            bounds = (unit.low, unit.high) if unit else (-moments.SECONDS.low, moments.SECONDS.low)
            unlike = self.survey.examples("{0} NOT BETWEEN ? AND ?", *bounds)
        elif examples:
            unlike = examples
        if not unlike:
            return _Stored.of(examples, self.relation), True
        texts = self.survey.examples("{0} >= ''")
        stored = _Stored.of(
            [*examples, *unlike, *texts, *self.survey.examples("{0} < ''")], self.relation
        )
        units = set(map(_likely_unit, stored.numbers)) - {None}
        if len(units) > 1 and stored.unit >= 0 and UNITS[stored.unit] in units:
            taken = UNITS[stored.unit].name
            self.warn(f"seems to mix units. All its numbers were taken as {taken}, some wrongly.")
        return stored, not texts and stored.unit != BY_SIZE

    @property
    def _moment_sql(self) -> str:
        return _MOMENT.format(unit=self._stored[0].unit if self.survey else NO_UNIT)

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
        stored = self._stored[0]
        if found[1].zone and not stored.zoned and self.column.kind in ("date", "datetime"):
            self._refuse_offset()
        self._warn_of_zones(found[1], stored)
        self._warn_of_unread("No date matches those; filter by a value as it is shown.")
        if not found[1].separator and self.column.kind == "date" and self._has_hours(stored):
            self.warn("holds times of day too, and a date alone stands for midnight UTC.")
        return found[0]

    def _near(self, first: int, last: int) -> list[Expression]:
        """A lower and an upper bound on the stored values of these moments."""
        stored, uniform = self._stored
        safe = moments.far_from_limits(first) and moments.far_from_limits(last)
        if not (uniform and safe and (stored.forms or stored.unit >= 0)):
            return []
        form = TextForm("", 0, "", 0) if stored.forms else UNITS[stored.unit]
        low, high = (form.write((m // DAY + days) * DAY) for m, days in ((first, -1), (last, 2)))
        if isinstance(low, int) and isinstance(high, int) and max(-low, high) >= 2**63:
            return []
        return [self._compared() >= self.bind(low), self._compared() < self.bind(high)]

    def _written(self, moment: int, given: TextForm, stored: _Stored, keep_offset: bool) -> Any:
        if stored.newest_is_number and (unit := self._newest_unit(stored)):
            return unit.write(moment)
        form, sizes = stored.forms[0], {each.digits for each in stored.forms}
        # Django and others leave out a fraction of zero. .NET and Go drop its trailing zeros.
        padded = len(sizes) == 1 or (len(sizes - {0}) == 1 and moment % moments.SECOND)
        form = form._replace(digits=max(sizes) if padded else 0)
        local = any(each.offset for each in stored.forms)
        if keep_offset and local and not given.zone:
            self.warn("holds times with UTC offsets, and this one was stored without one.")
        if keep_offset and (not form.zone or (local and not given.zone)):
            form = form._replace(zone=given.zone, offset=given.offset)
        elif keep_offset and local and re.fullmatch(r" ?(Z|[+-]\d\d:\d\d)", form.zone):
            zone = " " * form.zone.startswith(" ") + given.zone.strip()
            form = form._replace(zone=zone, offset=given.offset)
        return form.write(moment)

    def _newest_unit(self, stored: _Stored) -> moments.Unit | None:
        if stored.unit == BY_SIZE:
            return moments.present_unit(stored.numbers[0])
        return UNITS[stored.unit] if stored.unit >= 0 else None

    def _has_hours(self, stored: _Stored) -> bool:
        """Whether dates are stored as other times than midnight UTC, such as a local midnight."""
        values = self.survey.examples() if self.survey and self.column.kind == "date" else []
        return any((moments.read(value, stored.unit) or 0) % DAY for value in values)

    def _refuse_offset(self) -> None:
        if self.column.kind in ("date", "datetime"):
            raise invalid(f"{self.column.name} keeps no UTC offset. Give the time without one.")
        self.warn("holds times without a UTC offset, and this one was stored with one.")

    def _warn_of_zones(self, given: TextForm, stored: _Stored) -> None:
        if given.offset and not stored.zoned:
            self.warn("holds times without a UTC offset. They were taken as UTC.")
        if not given.zone and any(form.offset for form in stored.forms):
            self.warn("holds times with UTC offsets. A time without one was taken as UTC.")
        if stored.doubtful:
            self.warn("holds numbers, taken as seconds since 1970. They may count from 2001.")

    def _warn_of_unread(self, effect: str) -> None:
        stored, uniform = self._stored
        readable = uniform and (stored.forms or stored.unit >= 0)
        if stored.numbers and stored.unit >= 0:
            readable = uniform and all(moments.read(n, stored.unit) for n in stored.numbers)
        if self.survey and not readable and self.survey.holds(f"{self._moment_sql} IS NULL"):
            self.warn(f"holds values that cannot be read as times. {effect}")


_FRACTIONAL = (moments.JULIAN_DAYS, moments.CORE_DATA)


def _number(value: Any) -> int | float | None:
    """A result shows a large integer as text."""
    text = str(value) if type(value) in (int, float, Decimal, str) else ""
    if not _NUMBER.fullmatch(text):
        return None
    return float(text) if "." in text or abs(int(text)) >= 2**63 else int(text)
