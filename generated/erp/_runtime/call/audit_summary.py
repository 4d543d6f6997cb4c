"""Says in a few words what came back or changed."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ..common.abbreviation import excerpt
from ..common.values import json_text
from ..model.context import Result
from ..model.row_change import Row, RowChange
from ..results.masking import Masker
from ..results.paging.lists import likeliest_list

_MOST_KEYS = 5
_VALUE_CHARS = 60
# From the surest sign of an identifier to the weakest.
_KEY_NAMES = (
    re.compile(r"(?i)id|uuid"),
    re.compile(r".+(?:_id|Id|ID|_no|No)|(?i:code|number|sku)"),
)


def result_summary(result: Result) -> str:
    """A result is masked already, and only its identifiers are quoted."""
    parts = [_contents(result.value.get("data")), f"{len(result.text)} characters"]
    if result.attachments:
        parts.append(_counted(len(result.attachments), "file"))
    if "more" in result.value:
        parts.append("more stored")
    if "incomplete" in result.value:
        parts.append("incomplete")
    return ", ".join(filter(None, parts))


def change_summary(change: RowChange, masker: Masker) -> str:
    key = _assignments(masker.data(change.key).items())
    before, after = masker.data(change.before), masker.data(change.after)
    if change.before is None or change.after is None:
        verb, row = ("created", after) if change.before is None else ("deleted", before)
        values = (item for item in (row or {}).items() if item[0] not in change.key)
        return f"{verb} {key or 'a row'}: {_assignments(values)}".removesuffix(": ")
    # Compared unmasked, so that a change of a masked value is on record without the value.
    changed = [
        f"{name} {_shown(before.get(name))} -> {_shown(after[name])}"
        for name, value in change.after.items()
        if change.before.get(name) != value
    ]
    return f"updated {key}: {', '.join(changed) or 'no value differs'}"


def _contents(data: Any) -> str:
    if isinstance(data, dict):
        if isinstance(count := data.get("rows_affected"), int):
            return f"{_counted(count, 'row')} affected"
        if name := _key_name(tuple(data)):
            return f"1 item{_keys(name, [data])}"
    listed = likeliest_list([data])
    if listed is None:
        return ""
    first = listed.items[0] if listed.items else None
    name = _key_name(tuple(first)) if isinstance(first, dict) else None
    return _counted(len(listed.items), "item") + (_keys(name, listed.items) if name else "")


@lru_cache(maxsize=1024)
def _key_name(names: tuple[str, ...]) -> str | None:
    return next((name for form in _KEY_NAMES for name in names if form.fullmatch(name)), None)


def _keys(name: str, items: list[Row]) -> str:
    values = (item.get(name) for item in items[:_MOST_KEYS] if isinstance(item, dict))
    shown = [_shown(value) for value in values if isinstance(value, int | str)]
    rest = ", …" if len(items) > _MOST_KEYS else ""
    return f" ({name} {', '.join(shown)}{rest})" if shown else ""


def _assignments(values: Iterable[tuple[str, Any]]) -> str:
    return ", ".join(f"{name}={_shown(value)}" for name, value in values)


def _shown(value: Any) -> str:
    text = json_text(value)
    return text if len(text) <= _VALUE_CHARS else excerpt(text, _VALUE_CHARS // 2, 0)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
