"""What generators' extensions say about an enum: the names of its values, and that they combine."""

import re
from functools import reduce
from operator import or_
from typing import Any

from ....runtime.common.schemas import ENUM_FLAGS, ENUM_LABELS
from ....runtime.contract.base import Schema
from ..nodes import Node

_NAMES = ("x-enumNames", "x-enum-varnames", "x-enumVarnames", "x-enum-names", "x-speakeasy-enums")
_DESCRIPTIONS = ("x-enum-descriptions", "x-enumDescriptions", "x-enum-comments")
_ENTRIES = ("x-ms-enum", "x-apifox-enum", "x-enum-elements")
_FLAGS = ("x-enumFlags", "x-enum-flags", "x-flags")
_LABELLING = frozenset({*_NAMES, *_DESCRIPTIONS, *_ENTRIES})
_LONGEST_LABEL = 100
_SYNTAX = re.compile(r"[\\^$.|?*+()\[\]{}]")


def labels_of(node: Node) -> dict[str, str]:
    """By each value's text. A name that only repeats its value is left out."""
    raw = node.mapping
    if _LABELLING.isdisjoint(raw) or not isinstance(raw.get("enum"), list):
        return {}
    values = [str(value) for value in raw["enum"] if value is not None]
    names = _by_value(raw, _NAMES, values)
    descriptions = _by_value(raw, _DESCRIPTIONS, values)
    for key in _ENTRIES:
        for entry in node[key].elements() or node[key]["values"].elements():
            names.setdefault(entry.text("value"), entry.text("name"))
            descriptions.setdefault(entry.text("value"), entry.text("description"))
    labels = {}
    for value in values:
        name = names.get(value, "")
        words = {_folded(value): ""}
        for text in (name, descriptions.get(value) or descriptions.get(name, "")):
            words.setdefault(_folded(text), text)
        if label := ": ".join(filter(None, words.values())):
            labels[value] = " ".join(label.split())[:_LONGEST_LABEL]
    return labels


def _by_value(raw: dict[str, Any], keys: tuple[str, ...], values: list[str]) -> dict[str, str]:
    """A list runs beside the values. One of another length would name the wrong ones."""
    for given in map(raw.get, keys):
        if isinstance(given, list) and len(given) == len(raw["enum"]):
            given = dict(zip(map(str, raw["enum"]), given, strict=True))
        elif isinstance(given, list) and len(given) == len(values):
            given = dict(zip(values, given, strict=True))
        if isinstance(given, dict):
            return {
                key: text.encode(errors="replace").decode()
                for key, text in given.items()
                if isinstance(text, str)
            }
    return {}


def _folded(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold() or text


def is_flags(node: Node) -> bool:
    if "enum" not in node:
        return False
    return any(map(node.flag, _FLAGS)) or bool(node["x-ms-enum-flags"].flag("isFlags"))


def combinable(schema: Schema) -> Schema:
    """A flags enum takes any combination of its values, which `enum` would refuse."""
    values = [value for value in schema.get("enum", ()) if value is not None]
    labels = {str(value): "" for value in values} | schema.get(ENUM_LABELS, {})
    opened = {key: value for key, value in schema.items() if key != "enum"}
    opened |= {ENUM_LABELS: labels, ENUM_FLAGS: True}
    if values and all(type(value) is int for value in values):
        bounds = {"minimum": 0, "maximum": reduce(or_, values)} if min(values) >= 0 else {}
        return {"type": "integer"} | opened | bounds
    if values and all(isinstance(value, str) for value in values):
        one = "|".join(_SYNTAX.sub(r"\\\g<0>", value) for value in values)
        return {"type": "string"} | opened | {"pattern": f"^({one})(, ?({one}))*$"}
    return schema
