"""Finds the parts of a reply: its texts, its lists, and the wrapper around its content."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...runtime.common.web.paging_names import folded

Keys = tuple[str, ...]
OUTCOME = re.compile(
    "ok|(is)?success(ful)?|succeeded|status|code|ret|err(or)?(code|no)|(result|ret|return|status)code"
)
MESSAGE = re.compile("(err|error|ret|return|result)?(msg|message)|errors?|detail|reason")
_TRACE = re.compile("(request|trace)id|timestamp|took")
_CONTENT = re.compile("d|data|body|payload|return|.*(result|response)")


def expression(keys: Sequence[str]) -> str:
    return ".".join(
        key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False)
        for key in keys
    )


def is_empty(value: Any) -> bool:
    return value in (None, "", [], {})


def values_in(data: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each text and number, with the name of the nearest field."""
    if isinstance(data, dict):
        for key, item in data.items():
            yield from values_in(item, key)
    elif isinstance(data, list):
        for item in data:
            yield from values_in(item, name)
    elif not is_empty(data) and not isinstance(data, bool):
        yield name, data


def outside_lists(data: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Each value that is no object, without looking into lists."""
    if isinstance(data, dict):
        for key, item in data.items():
            yield from outside_lists(item, (*keys, key))
    else:
        yield keys, data


def is_about_the_call(name: str, value: Any) -> bool:
    """Whether a field says how the call went, as against what it found."""
    key = folded(name)
    if MESSAGE.fullmatch(key):
        return key != "detail" or not isinstance(value, dict | list)
    return bool(OUTCOME.fullmatch(key) or _TRACE.fullmatch(key)) and not isinstance(
        value, dict | list
    )


def content_of(wrapper: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in wrapper.items() if not is_about_the_call(name, value)}


def names_content(name: str) -> bool:
    return bool(_CONTENT.fullmatch(folded(name)))


def unwrapped(data: Any) -> tuple[Keys, Any]:
    """What stands inside wrappers that hold nothing else, such as `{"d": ...}`."""
    keys: Keys = ()
    while isinstance(data, dict) and len(data) == 1 and names_content(key := next(iter(data))):
        keys, data = (*keys, key), data[key]
    return keys, data
