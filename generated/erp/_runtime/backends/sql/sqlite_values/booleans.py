"""True and false, stored as numbers, letters or words."""

from typing import Any

import sqlalchemy as sa

from ....contract.backends.sql import Column
from ..expressions.fields import COMPARISONS, Comparable
from ..expressions.syntax import Computed
from ..statements import Expression
from .loose import LooseField

_WORDS = [("f", "t"), ("false", "true"), ("n", "y"), ("no", "yes")]
_BOOLEANS: list[tuple[Any, Any]] = [
    (0, 1),
    (0, -1),
    *dict.fromkeys(
        (case(no), case(yes)) for no, yes in _WORDS for case in (str, str.upper, str.title)
    ),
]
_FALSE, _TRUE = (", ".join(map(repr, dict.fromkeys(side))) for side in zip(*_BOOLEANS, strict=True))
_TRUTH = f"CASE WHEN {{0}} IN ({_FALSE}) THEN 0 WHEN {{0}} IN ({_TRUE}) THEN 1 ELSE {{0}} END"


class BooleanField(LooseField):
    @property
    def other_kinds(self) -> str:
        return f"{{0}} NOT IN ({_FALSE}, {_TRUE})"

    def spellings(self, value: Any) -> list[Expression]:
        truth = _truth(value)
        if truth is None or not self.survey:
            return super().spellings(value if truth is None else truth)
        return [sa.literal_column(_TRUE if truth else _FALSE), self.bind(truth)]

    def in_range(self, op: str, value: Any) -> Expression:
        truth = _truth(value)
        operand = self._operand(value if truth is None else truth)
        return COMPARISONS[op](self.sql(_TRUTH), operand)

    def needs_conversion(self) -> bool:
        return self.holds("{0} NOT IN (0, 1)")

    def sorted(self, converted: bool) -> Expression:
        return self.sql(_TRUTH) if converted else self.stored

    def comparable(self) -> Comparable:
        return Comparable(self.sql(_TRUTH), "boolean")

    def grouped(self, null_as_empty: bool) -> tuple[Expression, Computed]:
        truth = self.sorted(self.needs_conversion())
        return truth, Computed(truth, truth)

    def assigned(self, given: Any) -> Expression:
        if (truth := _truth(given)) is None:
            return super().assigned(given)
        return self.bind(spelt_boolean(self, truth))

    def parameter(self, value: Any, parameter: Column) -> Expression:
        if parameter.kind != "boolean" or value is None:
            return super().parameter(value, parameter)
        return self.binds.add(parameter.name, spelt_boolean(self, value))


def spelt_boolean(field: LooseField, truth: bool) -> Any:
    examples = [each for each in field.examples_for_write() if _truth(each) is not None]
    if not examples:
        return truth
    pairs = [pair for pair in _BOOLEANS if set(examples) <= set(pair)]
    if not pairs:
        field.warn("spells true and false in several ways. Only the newest row's way was used.")
        pairs = [pair for pair in _BOOLEANS if examples[0] in pair]
    return pairs[0][truth] if pairs else truth


def _truth(value: Any) -> bool | None:
    word = str(value).lower()
    return next(
        (word == pair[1] for pair in (*_WORDS, ("0", "1"), ("0", "-1")) if word in pair), None
    )
