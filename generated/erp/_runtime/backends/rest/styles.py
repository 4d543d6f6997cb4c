"""A parameter's value as text, in each of OpenAPI's styles."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from ...common.values import json_text, number_text
from ...contract.backends.rest import Style

Escape = Callable[[str], str]
Pairs = list[tuple[str, str]]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        # JSON Schema counts 5.0 as an integer, and services do not.
        return number_text(value).removesuffix(".0")
    if isinstance(value, float | Decimal):
        return number_text(value)
    return "" if value is None else json_text(value)


def percent_encoded(text: str, codec: str = "utf-8") -> str:
    return quote(text, safe="", encoding=codec)


def encoded_keeping(text: str, safe: str, codec: str = "utf-8") -> str:
    """Leaves the `safe` characters, and whatever is already percent-encoded."""
    return quote(_STRAY_PERCENT.sub("%25", text), safe=f"{safe}%", encoding=codec)


def unchanged(text: str) -> str:
    return text


def single(name: str, value: Any, style: Style, escape: Escape) -> str:
    """The simple, label and matrix styles, for a path or a header."""
    if style.json:
        return escape(json_text(value))
    kind = style.style
    if kind == "matrix":
        found = pairs(name, value, style, escape) or [(escape(name), "")]
        return "".join(f";{key}={text}" if text else f";{key}" for key, text in found)
    prefix = "." if kind == "label" else ""
    if not style.explode or not isinstance(value, dict | list):
        return prefix + _joined(value, style, escape)
    if isinstance(value, dict):
        items = [f"{key}={text}" for key, text in pairs(name, value, style, escape)]
    else:
        items = [escape(text_of(item)) for item in value]
    return prefix + (prefix or ",").join(items)


def pairs(name: str, value: Any, style: Style, escape: Escape) -> Pairs:
    """The form, delimited and deepObject styles, for a query, a cookie or a form."""
    if style.json:
        return [(escape(name), escape(json_text(value)))]
    if style.style == "deepObject":
        found = list(_bracketed(name, value))
    elif not style.explode or not isinstance(value, dict | list):
        is_unset = value is None or value == [] or value == {}
        return [] if is_unset else [(escape(name), _joined(value, style, escape))]
    elif isinstance(value, dict):
        found = [pair for key, item in value.items() for pair in _repeated(key, item)]
    else:
        found = list(_repeated(name, value))
    return [(escape(key), escape(text_of(item))) for key, item in found]


def _joined(value: Any, style: Style, escape: Escape) -> str:
    if isinstance(value, dict):
        value = [part for pair in value.items() if pair[1] is not None for part in pair]
    if not isinstance(value, list):
        return escape(text_of(value))
    delimiter = _DELIMITERS.get(style.style or "")
    return (escape(delimiter) if delimiter else ",").join(escape(text_of(item)) for item in value)


def _repeated(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    items = value if isinstance(value, list) else [value]
    return ((name, item) for item in items if item is not None)


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """OpenAPI defines one level. Deeper ones follow what PHP, Rails and Stripe read."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", item)
    elif value is not None:
        yield name, value
