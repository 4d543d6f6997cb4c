"""Changes to limits. A greater figure, or none, lets more through."""

from collections.abc import Iterator
from typing import Any

from limits import parse_many

from ..phrases import shown
from .change import Change
from .fields import Difference, differences


def limit(field: Difference) -> Iterator[Change]:
    kind = "limit-loosened" if _is_looser(field.old, field.new) else "limit-tightened"
    message = f"{field.key} was {shown(field.old)}, is {shown(field.new)}"
    yield Change(kind, field.subject, message, field.facts)


def limits(field: Difference) -> Iterator[Change]:
    """For a structure whose every field is a limit."""
    for inner in differences(field.subject, field.old, field.new):
        yield from limit(inner)


def _is_looser(before: Any, after: Any) -> bool:
    if before is None or after is None:
        return after is None
    if not isinstance(before, str):
        return bool(after > before)
    # An old rate still holds if, in its period, some new one lets no more calls through.
    return not all(
        any(
            new.amount * -(-old.get_expiry() // new.get_expiry()) <= old.amount
            for new in parse_many(after)
        )
        for old in parse_many(before)
    )
