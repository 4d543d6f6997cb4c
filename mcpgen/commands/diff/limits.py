"""Changes to limits. A greater figure, or none, lets more through."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from limits import parse_many

from ...phrases import listed, shown
from .builds import BuiltTool
from .changes import Change


def limit_changes(subject: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Change]:
    for key, before, after in _differences(old, new):
        yield _change(subject, key, before, after)


def tool_limit_changes(pairs: Iterable[tuple[BuiltTool, BuiltTool]]) -> Iterator[Change]:
    """One line of an overlay can move a limit of every tool, so equal changes are one."""
    alike: dict[tuple[str, Any, Any], list[str]] = {}
    for pair in pairs:
        old, new = (tool.entry["limits"] | tool.entry.get("budgets", {}) for tool in pair)
        for difference in _differences(old, new):
            alike.setdefault(difference, []).append(pair[1].name)
    for difference, names in alike.items():
        yield _change(names[0], *difference) if len(names) == 1 else _shared(difference, names)


def _shared(difference: tuple[str, Any, Any], names: list[str]) -> Change:
    change, names = _change("tools", *difference), sorted(names)
    message = f"{change.message} for {listed(names)}"
    return Change(change.kind, change.subject, message, [change.facts, names])


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    for key in {**old, **new}:
        if old.get(key) != new.get(key):
            yield key, old.get(key), new.get(key)


def _change(subject: str, key: str, before: Any, after: Any) -> Change:
    kind = "limit-loosened" if _is_looser(before, after) else "limit-tightened"
    message = f"{key} was {shown(before)}, is {shown(after)}"
    return Change(kind, subject, message, [key, before, after])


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
