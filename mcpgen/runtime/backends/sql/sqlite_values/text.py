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

from ....common.sql.values import checked, invalid
from ....contract.sql import Column
from ..fields import COMPARISONS
from ..statements import Expression
from .loose import LooseField, shown_alike, spelt_boolean, unescaped
from .moments import read_text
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
_CLOCK = re.compile(r"(?P<day>2000-01-01 )?(?P<time>\d\d:\d\d:\d\d)(?:\.(?P<fraction>\d+))?")
_OTHER_CASES = {"σ": "ς", "i": "İı"}


class TextField(LooseField):
    def among(self, values: list[Any]) -> Expression:
        if all(map(_has_time_of_day, values)) and self._times:
            return self._times.among(values)
        return super().among(values)

    def spellings(self, value: Any) -> list[Expression]:
        others = shown_alike(value)
        if isinstance(value, str) and _UUID.fullmatch(value):
            others += [form(uuid.UUID(value)) for form in _UUID_FORMS]
        if self.column.kind in ("uuid", "binary") and not isinstance(value, dict | list):
            self.strays = "typeof({0}) <> 'blob'" if self.column.kind == "binary" else "1"
            others.append(value)
        if not others or not self.survey:
            return super().spellings(value)
        own = [] if isinstance(value, str) and _UUID.fullmatch(value) else super().spellings(value)
        return [*own, *map(self.bind, [*others, *([] if own else [value])])]

    def respelt(self, value: Any) -> Any:
        if not _DECIMAL.fullmatch(str(value)) or not (examples := self._decimal_examples):
            return value
        fewest = min(len(each.partition(".")[2]) for each in examples)
        # Section 1.10 is not section 1.1, so the column must spell each number in one way.
        padded = f"{{0}} GLOB '*.{'?' * fewest}*0' OR {{0}} NOT GLOB '*.{'?' * fewest}*'"
        if self.survey and self.survey.holds(padded if fewest else "{0} GLOB '*.*0'"):
            self.warn("spells decimals in several ways, and is matched as text: 1.5 is not 1.50.")
            return value
        whole, _, fraction = str(value).partition(".")
        spelt = f"{whole}.{fraction.rstrip('0').ljust(fewest, '0')}".removesuffix(".")
        if spelt != str(value):
            self.warn(f"holds decimals as text, so {value} was matched as {spelt}.")
        return spelt

    def beyond(self, op: str, value: Any) -> Expression:
        if read_text(value) and self._times:
            return self._times.beyond(op, value)
        if _DECIMAL.fullmatch(str(value)) and self._holds_decimals():
            return COMPARISONS[op](self._as_number(), self.bind(float(value)))
        return super().beyond(op, value)

    def contains(self, text: str) -> Expression:
        if data := unescaped(text):
            return sa.func.instr(self.stored.cast(sa.BLOB), self.bind(data)) > 0
        if text.isascii():
            return super().contains(text)
        # LIKE and lower() know the cases of ASCII letters only.
        pattern = "".join(map(_any_case, text))
        return self.stored.cast(sa.Text).bool_op("GLOB")(self.bind(f"*{pattern}*"))

    def needs_conversion(self) -> bool:
        return self._times.needs_conversion() if self._times else self._holds_decimals()

    def sorted(self, converted: bool) -> Expression:
        if not converted:
            return super().sorted(converted)
        return self._times.sorted(converted) if self._times else self._as_number()

    def assigned(self, given: Any) -> Expression:
        if _has_time_of_day(given) and self._times:
            return self._times.assigned(given)
        if not isinstance(given, str):
            return super().assigned(given)
        if self.column.kind == "binary" and not self.survey and _UUID.fullmatch(given):
            return self.bind(given)
        if _UUID.fullmatch(given) and (stored := self._uuid(given)):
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
        if isinstance(value, Decimal) and self.survey and self.survey.holds("{0} >= ''"):
            self.warn(f"holds text, so :{parameter.name} is compared or stored as text.")
        if isinstance(value, bool):
            return self.binds.add(parameter.name, spelt_boolean(self, value))
        if isinstance(value, str) and _UUID.fullmatch(value) and (stored := self._uuid(value)):
            return self.binds.add(parameter.name, stored)
        return super().parameter(value, parameter)

    @cached_property
    def _times(self) -> TimeField | None:
        """The column as one of times, if that is what its values are."""
        examples = self.survey.examples("{0} <> ''") if self.survey else []
        if not examples or not all(map(read_text, examples)):
            return None
        return TimeField(**{field.name: getattr(self, field.name) for field in fields(self)})

    @cached_property
    def _decimal_examples(self) -> list[str]:
        """The newest values, if they are decimals."""
        examples = self.survey.examples("{0} <> ''") if self.survey else []
        numbers = all(type(each) is str and _DECIMAL.fullmatch(each) for each in examples)
        return examples if numbers and any("." in each for each in examples) else []

    def _holds_decimals(self) -> bool:
        if not (self.survey and self._decimal_examples):
            return False
        if self.survey.holds("{0} GLOB '*[^0-9.-]*' OR {0} GLOB '*.*.*' OR {0} = ''"):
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


class ClockField(LooseField):
    """A time of day. SQLAlchemy pads its fraction, and Rails puts a date before it."""

    def spellings(self, value: Any) -> list[Expression]:
        return [self.bind(each) for each in dict.fromkeys((self._spelt(value), self._own(value)))]

    def beyond(self, op: str, value: Any) -> Expression:
        return super().beyond(op, self._spelt(value))

    def assigned(self, given: Any) -> Expression:
        if given is None or not _CLOCK.fullmatch(self._own(given)):
            return super().assigned(given)
        return self.bind(self._spelt(given))

    def parameter(self, value: Any, parameter: Column) -> Expression:
        return super().parameter(self._spelt(value) if isinstance(value, str) else value, parameter)

    def _own(self, value: Any) -> Any:
        return checked(value, self.column)

    def _spelt(self, value: Any) -> Any:
        if not (given := _CLOCK.fullmatch(self._own(value))):
            return value
        found = [_CLOCK.fullmatch(str(each)) for each in self.examples_for_write()]
        if not (forms := [match for match in found if match]):
            return value
        sizes = {len(match["fraction"] or "") for match in forms}
        fraction = (given["fraction"] or "").rstrip("0")
        if len(sizes) == 1 or (fraction and len(sizes - {0}) == 1):
            fraction = fraction.ljust(max(sizes), "0")
        return f"{forms[0]['day'] or ''}{given['time']}{'.' if fraction else ''}{fraction}"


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
