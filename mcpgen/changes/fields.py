"""Compares two of the contract's structures field by field.

A table gives a judge for each field that can break a caller or loosen a guard. Any other field
that differs gets a note without its values, so a new field is compared and no credential is shown.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from .change import Change


@dataclass(frozen=True)
class Difference:
    subject: str
    key: str
    old: Any
    new: Any

    @property
    def facts(self) -> list[Any]:
        return [self.key, self.old, self.new]


Judge = Callable[[Difference], Iterable[Change]]
Judges = Mapping[str, Judge]
"""By the name of a field."""


def differences(subject: str, old: msgspec.Struct, new: msgspec.Struct) -> Iterator[Difference]:
    before, after = msgspec.structs.asdict(old), msgspec.structs.asdict(new)
    for key in before | after:
        if before.get(key) != after.get(key):
            yield Difference(subject, key, before.get(key), after.get(key))


def field_changes(
    subject: str, old: msgspec.Struct, new: msgspec.Struct, judges: Judges
) -> Iterator[Change]:
    for difference in differences(subject, old, new):
        yield from judges.get(difference.key, noted)(difference)


def noted(field: Difference) -> Iterator[Change]:
    yield Change("setting-changed", field.subject, f"its {field.key} changed", field.key)


def skipped(field: Difference) -> Iterable[Change]:
    """For a field that only restates others, or that is compared together with others."""
    return ()


def ranked(order: Sequence[str], looser: str, stricter: str) -> Judge:
    """`order` goes from the loosest value to the strictest. The other two are kinds of change."""

    def judge(field: Difference) -> Iterator[Change]:
        kind = looser if order.index(field.new) < order.index(field.old) else stricter
        yield Change(
            kind, field.subject, f"{field.key} was {field.old}, is {field.new}", field.facts
        )

    return judge
