"""`result_fields`: keeps some fields of a page that is already masked."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from ..common.field_names import MASK
from ..common.paths import get_path, with_path
from .paging.lists import Listed, likeliest_list

_NAMES_SHOWN = 60


def with_fields(data: Any, names: Sequence[str], *, is_paged: bool) -> tuple[Any, list[str]]:
    """The data, and a warning for the names that match nothing."""
    if not isinstance(data, dict | list):
        return data, ["The reply has no fields, so result_fields was not applied."]
    listed = _wrapped_items(data, names, is_paged) if isinstance(data, dict) else None
    if listed is None or isinstance(data, list):
        unmatched = [name for name in names if not _has(data, name)]
        return _kept(data, tuple(names)), _warnings(unmatched, data)
    # What stands beside the list, such as a total, stays.
    inner = {name: name.removeprefix(".".join(listed.path) + ".") for name in names}
    unmatched = [n for n in names if not (_has(listed.items, inner[n]) or _has(data, n))]
    items = _kept(listed.items, tuple(inner.values()))
    return with_path(data, listed.path, items), _warnings(unmatched, listed.items)


def _wrapped_items(data: dict[str, Any], names: Sequence[str], is_paged: bool) -> Listed | None:
    """The list whose items the names mean, unless they mean the object's own fields."""
    listed = likeliest_list([data])
    if not listed or listed.likelihood < 0 or not all(isinstance(x, dict) for x in listed.items):
        return None
    own = [_has(data, name) for name in names]
    in_items = bool(listed.items) and any(_has(listed.items, name) for name in names)
    if all(own) and not in_items and (listed.items or not is_paged):
        return None
    holders = (data, get_path(data, listed.path[:-1]))
    is_record = any(key.lower() == "id" for holder in holders for key in holder)
    if is_paged or (not is_record and (listed.likelihood > 0 or not any(own))):
        return listed
    return listed if in_items and not any(own) else None


@lru_cache(maxsize=256)
def _names_below(names: tuple[str, ...]) -> dict[str, tuple[str, ...] | None]:
    """For each key, the names inside it, or None for all. A key may hold dots itself."""
    below: dict[str, tuple[str, ...]] = {}
    for name in names:
        for key, rest in _splits(name):
            below[key] = (*below.get(key, ()), rest)
    return {**below, **dict.fromkeys(names)}


def _splits(name: str) -> Iterator[tuple[str, str]]:
    return ((name[:at], name[at + 1 :]) for at, mark in enumerate(name[:200]) if mark == ".")


def _kept(value: Any, names: tuple[str, ...]) -> Any:
    if isinstance(value, list):
        return [_kept(item, names) for item in value]
    if not isinstance(value, dict):
        return value
    below = _names_below(names)
    return {
        key: item if (inside := below[key]) is None else _kept(item, inside)
        for key, item in value.items()
        if key in below
    }


def _has(value: Any, name: str) -> bool:
    """A null, a mask or an empty list may stand for something that has the field."""
    if isinstance(value, list):
        return not value or any(_has(item, name) for item in value)
    if not isinstance(value, dict):
        return value is None or value == MASK
    inside = (_has(value[key], rest) for key, rest in _splits(name) if key in value)
    return name in value or any(inside)


def _warnings(unmatched: list[str], value: Any) -> list[str]:
    if not unmatched:
        return []
    known = list(dict.fromkeys(known for name in unmatched for known in _names_near(value, name)))
    shown = ", ".join(known[:_NAMES_SHOWN]) + (", …" if known[_NAMES_SHOWN:] else "")
    missing = ", ".join(unmatched)
    return [f"result_fields: this page has no {missing}. Its fields: {shown or 'none'}."]


def _names_near(value: Any, name: str) -> Iterator[str]:
    """Those of the deepest object that the name reaches."""
    if isinstance(value, list):
        for item in value:
            yield from _names_near(item, name)
    elif isinstance(value, dict):
        inner = (
            f"{key}.{each}"
            for key, rest in _splits(name)
            for each in _names_near(value.get(key), rest)
        )
        yield from list(inner) or value
