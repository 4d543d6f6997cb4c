"""Text and blobs, which is also how programs store UUIDs, decimals and times."""

import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from decimal import Decimal
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ....common.sql.values import invalid, with_decimals
from ....contract.backends.sql import Column
from ..expressions.fields import COMPARISONS, Addends, Comparable
from ..expressions.syntax import Computed
from ..statements import Expression
from .booleans import spelt_boolean
from .loose import LooseField, shown_alike, unescaped
from .moments import read_text
from .survey import IS_TEXT
from .times import TimeField

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_UUID_FORMS: list[Callable[[uuid.UUID], Any]] = [
    str,
    lambda value: str(value).upper(),
    lambda value: value.hex,
    lambda value: value.hex.upper(),
    lambda value: value.bytes,
    lambda value: value.bytes_le,  # .NET
]
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_NUMERIC = re.compile(r"\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\s*")
_IS_DECIMAL = (
    "{0} GLOB '*[0-9]*' AND NOT ({0} GLOB '*[^0-9.-]*' OR {0} GLOB '*.*.*' OR {0} GLOB '?*-*')"
)
_OTHER_CASES = {"σ": "ς", "i": "İı"}


class TextField(LooseField):
    def among(self, values: list[Any]) -> Expression:
        if all(map(_has_time_of_day, values)) and self._times:
            return self._times.among(values)
        return super().among(values)

    @property
    def other_kinds(self) -> str:
        conditions = {"binary": "typeof({0}) <> 'blob'", "uuid": "1"}
        return conditions.get(self.column.kind, IS_TEXT)

    def spellings(self, value: Any) -> list[Expression]:
        others = shown_alike(value)
        if self.column.kind in ("uuid", "binary") and not isinstance(value, dict | list):
            others.append(value)
        if not (others or _is_uuid(value)) or not self.survey:
            return super().spellings(value)
        if _is_uuid(value):
            forms = [form(uuid.UUID(value)) for form in _UUID_FORMS]
            return list(map(self.bind, [value, *forms, *others]))
        return [*super().spellings(value), *map(self.bind, others)]

    def respelt(self, value: Any) -> Any:
        if not _DECIMAL.fullmatch(str(value)) or not (examples := self._decimal_examples):
            return value
        fewest = min(len(each.partition(".")[2]) for each in examples)
        # Section 1.10 is not section 1.1, so the column must spell each number in one way.
        padded = f"{{0}} GLOB '*.{'?' * fewest}*0' OR {{0}} NOT GLOB '*.{'?' * fewest}*'"
        if self.holds(padded if fewest else "{0} GLOB '*.*0'"):
            self.warn("spells decimals in several ways, and is matched as text: 1.5 is not 1.50.")
            return value
        spelt = with_decimals(str(value), fewest)
        if spelt != str(value):
            self.warn(f"holds decimals as text, so {value} was matched as {spelt}.")
        return spelt

    def in_range(self, op: str, value: Any) -> Expression:
        if read_text(value) and self._times:
            return self._times.in_range(op, value)
        if _DECIMAL.fullmatch(str(value)) and self._holds_decimals():
            return COMPARISONS[op](self._as_number(), self.bind(float(value)))
        return super().in_range(op, value)

    def contains(self, text: str, at_start: bool) -> Expression:
        if data := unescaped(text):
            place = sa.func.instr(self.stored.cast(sa.BLOB), self.bind(data))
            return place == 1 if at_start else place > 0
        if text.isascii():
            return super().contains(text, at_start)
        # LIKE and lower() know the cases of ASCII letters only.
        pattern = ("" if at_start else "*") + "".join(map(_any_case, text))
        return self.stored.cast(sa.Text).bool_op("GLOB")(self.bind(f"{pattern}*"))

    def needs_conversion(self) -> bool:
        return self._times.needs_conversion() if self._times else self._holds_decimals()

    def sorted(self, converted: bool) -> Expression:
        if not converted:
            return super().sorted(converted)
        return self._times.sorted(converted) if self._times else self._as_number()

    def comparable(self) -> Comparable:
        if self._times:
            return self._times.comparable()
        if self._holds_decimals():
            return Comparable(self._as_number(), "decimal")
        if self._holds_untyped_numbers:
            return Comparable(self.numbers(), "decimal")
        self._warn_of_collation()
        return Comparable(self._compared(), "text" if self.examples() else "unknown")

    def grouped(self, null_as_empty: bool) -> tuple[Expression, Computed]:
        return self._times.grouped(null_as_empty) if self._times else super().grouped(null_as_empty)

    def period(self, length: int) -> Expression:
        if self._times:
            return self._times.period(length)
        if self.column.kind not in ("text", "unknown") or self.examples():
            return super().period(length)
        return self.sql(f"substr({{0}}, 1, {length})")

    def extreme(self, function: str) -> Computed:
        if self._times:
            return self._times.extreme(function)
        if self._holds_decimals():
            return self.extreme_by(function, self._as_number())
        if self._holds_untyped_numbers:
            return self.extreme_by(function, self.numbers())
        return super().extreme(function)

    def addends(self) -> Addends:
        if self._holds_untyped_numbers:
            return Addends(self.numbers(), "unknown")
        is_text = self.column.kind in ("text", "unknown")
        if not is_text or not all(_DECIMAL.fullmatch(str(each)) for each in self.examples()):
            raise self._unfit("`sum` and `avg` work on numbers")
        if self.holds(f"NOT ({_IS_DECIMAL})"):
            self.warn("also holds values that are not numbers. Those are left out.")
        return Addends(self.sql(f"CASE WHEN {_IS_DECIMAL} THEN {{0}} END"), "decimal")

    def assigned(self, given: Any) -> Expression:
        if _has_time_of_day(given) and self._times:
            return self._times.assigned(given)
        if not isinstance(given, str):
            return super().assigned(given)
        if self.column.kind == "binary" and not self.survey and _is_uuid(given):
            return self.bind(given)
        if _is_uuid(given) and (stored := self._uuid(given)):
            return self.bind(stored)
        blobs = [each for each in shown_alike(given) if isinstance(each, bytes)]
        if blobs or self.column.kind == "binary":
            classes = set(map(type, self.examples_for_write()))
            if blobs and classes == {bytes}:
                return self.bind(blobs[0])
            if classes == {str}:
                return self.bind(given)
        keeps_text = re.search("char|clob|text|^$", self.column.type)
        is_number = self.column.kind == "text" and _NUMERIC.fullmatch(given)
        if is_number and not keeps_text and not re.fullmatch(r"0|-?[1-9][0-9]{0,17}", given):
            name, declared = self.column.name, self.column.type
            raise invalid(f"{name} is declared as {declared}, so SQLite would make this a number.")
        return super().assigned(given)

    def parameter(self, value: Any, parameter: Column) -> Expression:
        if read_text(value) and self._times:
            return self._times.parameter(value, parameter)
        if isinstance(value, Decimal) and self.holds(IS_TEXT):
            self.warn(f"holds text, so :{parameter.name} is compared or stored as text.")
        if isinstance(value, bool):
            return self.binds.add(parameter.name, spelt_boolean(self, value))
        if _is_uuid(value) and (stored := self._uuid(value)):
            return self.binds.add(parameter.name, stored)
        return super().parameter(value, parameter)

    @cached_property
    def _times(self) -> TimeField | None:
        """The column as one of times, if that is what its values are."""
        examples = self.examples()
        if not examples or not all(map(read_text, examples)):
            return None
        return TimeField(**{field.name: getattr(self, field.name) for field in fields(self)})

    @cached_property
    def _decimal_examples(self) -> list[str]:
        """The newest values, if they are decimals."""
        examples = self.examples()
        numbers = all(type(each) is str and _DECIMAL.fullmatch(each) for each in examples)
        return examples if numbers and any("." in each for each in examples) else []

    @property
    def _holds_untyped_numbers(self) -> bool:
        return any(type(each) in (int, float) for each in self.examples())

    def _holds_decimals(self) -> bool:
        if not self._decimal_examples:
            return False
        if self.holds("{0} GLOB '*[^0-9.-]*' OR {0} GLOB '*.*.*' OR {0} = ''"):
            self.warn("holds numbers among other text, and is ordered as text.")
            return False
        self.warn("holds decimals as text, and is ordered by their value.")
        return True

    def _as_number(self) -> Expression:
        return self.sql("CAST({0} AS REAL)")

    def _uuid(self, text: str) -> Any:
        """In the form of the column's other values, or None if they are no UUIDs."""
        examples = self.examples_for_write()
        fitting = [[form for form in _UUID_FORMS if _has_form(each, form)] for each in examples]
        if not examples or not all(fitting):
            return None
        shared = [form for form in fitting[0] if all(form in forms for forms in fitting)]
        if isinstance(examples[0], bytes) and len(shared) != 1:
            raise invalid(
                f"The byte order of the UUIDs in {self.column.name} is in doubt. Give base64."
            )
        if not shared:
            self.warn("spells UUIDs in several ways. Only the newest row's way was used.")
        return (shared or fitting[0])[0](uuid.UUID(text))


def _is_uuid(value: Any) -> bool:
    return isinstance(value, str) and bool(_UUID.fullmatch(value))


def _has_time_of_day(value: Any) -> bool:
    found = read_text(value)
    return bool(found and found[1].separator)


def _has_form(stored: Any, form: Callable[[uuid.UUID], Any]) -> bool:
    with suppress(ValueError, AttributeError):
        if not isinstance(stored, bytes):
            return bool(form(uuid.UUID(stored)) == stored)
        # Only the place of its version tells a blob's byte order.
        readings = (uuid.UUID(bytes=stored), uuid.UUID(bytes_le=stored))
        return any(form(each) == stored and 1 <= (each.version or 0) <= 8 for each in readings)
    return False


def _any_case(letter: str) -> str:
    small = letter.upper().lower() if len(letter.upper()) == 1 else letter.lower()
    cases = {letter, small, letter.upper(), letter.title(), *_OTHER_CASES.get(small[0], "")}
    if letter == "İ":
        cases |= {"i", "I"}
    single = "".join(sorted(case for case in cases if len(case) == 1))
    return f"[{single}]" if len(single) > 1 or letter in "*?[" else letter
