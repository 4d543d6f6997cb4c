"""How one column stores its times, as far as its values tell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any

from ....contract.backends.sql import Relation
from . import moments
from .moments import BY_SIZE, DAY, NO_UNIT, SECONDS, SIZES, UNITS, TextForm, Unit, read_text
from .survey import IS_NOT_TEXT, IS_TEXT, Survey

_UNLIKE_TEXT = (
    "typeof({0}) <> 'text' OR {0} NOT GLOB ? OR ltrim(substr({0}, 12), '0123456789:.') <> ?"
)
_OF_SIZE = "{0} BETWEEN ? AND ?"
_OF_NO_SIZE = " AND NOT ".join(
    [f"{IS_NOT_TEXT} AND {{0}} NOT IN (0, 1, -1)"] + [_OF_SIZE] * len(SIZES)
)
_ISO_ZONE = re.compile(r" ?(Z|[+-]\d\d:\d\d)")


@dataclass(frozen=True)
class StoredTimes:
    """Its lists begin with the newest value."""

    forms: list[TextForm]
    numbers: list[int | float]
    unit_code: int
    """As `moments.read` takes it."""
    newest_is_number: bool
    uniform: bool = True
    """Whether every value has one form, in which text or numbers sort as times do."""
    mixes_units: bool = False
    """Whether its numbers seem to be in several units, and some may be taken in the wrong one."""

    @classmethod
    def of(
        cls, examples: list[Any], relation: Relation, rare: Sequence[float] = ()
    ) -> "StoredTimes":
        """`rare` are further numbers, which may show that the column has several units."""
        forms = [found[1] for value in examples if (found := read_text(value))]
        numbers = [value for value in examples if type(value) in (int, float) and value]
        newest = next((value for value in examples if value in numbers or read_text(value)), None)
        return cls(forms, numbers, _unit_code(numbers, rare, relation), newest in numbers)

    @classmethod
    def surveyed(cls, survey: Survey, relation: Relation) -> "StoredTimes":
        """From the newest values, and from any in the whole column that are unlike them."""
        newest = survey.examples()
        if not (unlike := newest and _unlike(newest[0], survey)):
            return cls.of(newest, relation)
        texts, numbers = survey.examples(IS_TEXT), survey.examples(IS_NOT_TEXT)
        rare = _of_each_size(survey) if numbers else []
        stored = cls.of([*newest, *unlike, *texts, *numbers], relation, rare)
        if stored.unit_code == BY_SIZE:
            return replace(
                stored, uniform=False, mixes_units=not all(map(moments.present_unit, rare))
            )
        units = set(filter(None, map(_likely_unit, rare)))
        return replace(
            stored, uniform=not texts, mixes_units=len(units) > 1 and stored.unit in units
        )

    @property
    def unit(self) -> Unit | None:
        """Of all its numbers."""
        return UNITS[self.unit_code] if self.unit_code >= 0 else None

    @property
    def newest_unit(self) -> Unit | None:
        """None unless the newest value is a number in a known unit."""
        return moments.unit_of(self.numbers[0], self.unit_code) if self.newest_is_number else None

    @property
    def doubtful(self) -> bool:
        """Whether its seconds may as well count from 2001."""
        return self.unit is SECONDS and max(self.numbers) < SECONDS.low

    @property
    def zoned(self) -> bool:
        return bool(self.numbers) or any(form.zone for form in self.forms)

    @property
    def has_offsets(self) -> bool:
        return any(form.offset for form in self.forms)

    @property
    def has_several_forms(self) -> bool:
        texts = {(form.separator, bool(form.zone)) for form in self.forms}
        return len(texts) + bool(self.numbers) > 1

    @property
    def surely_readable(self) -> bool:
        if self.unit:
            return self.uniform and all(map(self.unit.read, self.numbers))
        return self.uniform and bool(self.forms)

    def bounds(self, first: int, last: int) -> tuple[Any, Any] | None:
        """Stored values between which these moments lie, whatever their UTC offset."""
        form = TextForm("", 0, "", 0) if self.forms else self.unit
        if not (form and self.uniform and all(map(moments.far_from_limits, (first, last)))):
            return None
        low, high = form.write((first // DAY - 1) * DAY), form.write((last // DAY + 2) * DAY)
        if isinstance(low, int) and isinstance(high, int) and max(-low, high) >= 2**63:
            return None
        return low, high

    def text_form(self, moment: int) -> TextForm:
        """The newest text's."""
        sizes = {form.digits for form in self.forms}
        digits = moments.fraction_digits(sizes, has_fraction=bool(moment % moments.SECOND))
        return self.forms[0]._replace(digits=digits)

    def text_form_keeping_offset(self, moment: int, given: TextForm) -> TextForm:
        """The same, unless the column converts each time to one zone."""
        form = self.text_form(moment)
        if not form.zone or (self.has_offsets and not given.zone):
            return form._replace(zone=given.zone, offset=given.offset)
        if self.has_offsets and _ISO_ZONE.fullmatch(form.zone):
            space = " " if form.zone.startswith(" ") else ""
            return form._replace(zone=space + given.zone.strip(), offset=given.offset)
        return form


def _unlike(value: Any, survey: Survey) -> list[Any]:
    """Some of the values that are not in this one's form."""
    if found := read_text(value):
        form = found[1]
        # A "Z" sorts after the point of a fraction.
        rest = "?" * (len(value) - 11) if "Z" in form.zone or not form.separator else "*"
        pattern = f"[0-9][0-9][0-9][0-9]-??-??{form.separator}{rest}"
        return survey.examples(_UNLIKE_TEXT, pattern, form.zone)
    if isinstance(value, int | float):
        if unit := moments.present_unit(value):
            return survey.examples(f"NOT {_OF_SIZE}", unit.low, unit.high)
        bounds = (-SECONDS.low, SECONDS.low, *SIZES[moments.JULIAN_DAYS])
        return survey.examples(f"NOT {_OF_SIZE} OR {_OF_SIZE}", *bounds)
    return survey.examples()


def _of_each_size(survey: Survey) -> list[float]:
    """However many newer values lie before them."""
    sized = [number for size in SIZES.values() for number in survey.examples(_OF_SIZE, *size)]
    return sized + survey.examples(_OF_NO_SIZE, *(end for size in SIZES.values() for end in size))


def _has_several_units(numbers: set[float]) -> bool:
    """Milliseconds of early 1970 are as large as seconds of today. But a column that has those,
    such as one of birthdays, has many more from the years around, whose size fits no unit."""
    counts = Counter(moments.unit_of(number, BY_SIZE) for number in numbers - {0, 1, -1})
    units = [unit for unit in SIZES if counts[unit]]
    return len(units) > 1 and counts[units[0]] > 2 * counts[None]


def _unit_code(numbers: list[int | float], rare: Sequence[float], relation: Relation) -> int:
    if not numbers:
        return NO_UNIT
    if relation.find("Z_ENT") and relation.find("Z_PK"):
        return UNITS.index(moments.CORE_DATA)
    if _has_several_units({*numbers, *rare}):
        return BY_SIZE
    unit = _likely_unit(median_low(map(abs, numbers)))
    return UNITS.index(unit) if unit else NO_UNIT


def _likely_unit(size: float) -> Unit | None:
    units = (SECONDS, moments.MILLISECONDS, moments.MICROSECONDS)
    of_earlier_times = (unit for unit in units if unit.low / 10 <= size < unit.low)
    return moments.present_unit(size) or next(of_earlier_times, None)
