"""Times of day. SQLAlchemy pads their fraction, and Rails puts a date before them."""

import re
from typing import Any

from ....common.sql.values import checked
from ....contract.backends.sql import Column
from ..expressions.fields import Comparable
from ..expressions.syntax import Computed
from ..statements import Expression
from .loose import LooseField
from .moments import fraction_digits

_TIME = re.compile(r"(?P<day>2000-01-01 )?(?P<time>\d\d:\d\d:\d\d)(?:\.(?P<fraction>\d+))?")
_UNPADDED = "CASE WHEN instr({0}, '.') THEN rtrim(rtrim({0}, '0'), '.') ELSE {0} END"
_BARE = f"replace({_UNPADDED}, '2000-01-01 ', '')"


class TimeOfDayField(LooseField):
    def spellings(self, value: Any) -> list[Expression]:
        return [
            self.bind(each)
            for each in dict.fromkeys((self._spelt(value), checked(value, self.column)))
        ]

    def in_range(self, op: str, value: Any) -> Expression:
        return super().in_range(op, self._spelt(value))

    def comparable(self) -> Comparable:
        return Comparable(self.sql(_BARE), "time")

    def grouped(self, null_as_empty: bool) -> tuple[Expression, Computed]:
        return self.sql(_BARE), Computed(self.stored, self.sql(_BARE))

    def assigned(self, given: Any) -> Expression:
        if given is None or not _TIME.fullmatch(checked(given, self.column)):
            return super().assigned(given)
        return self.bind(self._spelt(given))

    def parameter(self, value: Any, parameter: Column) -> Expression:
        return super().parameter(self._spelt(value) if isinstance(value, str) else value, parameter)

    def _spelt(self, value: Any) -> Any:
        if not (given := _TIME.fullmatch(checked(value, self.column))):
            return value
        found = [_TIME.fullmatch(str(each)) for each in self.examples_for_write()]
        if not (forms := [match for match in found if match]):
            return value
        sizes = {len(match["fraction"] or "") for match in forms}
        fraction = (given["fraction"] or "").rstrip("0")
        fraction = fraction.ljust(fraction_digits(sizes, bool(fraction)), "0")
        return f"{forms[0]['day'] or ''}{given['time']}{'.' if fraction else ''}{fraction}"
