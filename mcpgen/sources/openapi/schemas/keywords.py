"""The schema keywords that hold no schema, read from any OpenAPI version into JSON Schema."""

import json
import math
import re
from functools import lru_cache
from typing import Any

import jsonschema_rs

from ....runtime.contract.base import Schema
from ..nodes import Node

_SPELLINGS = {
    "string": "string str text char date datetime date-time uuid file binary byte password",
    "integer": "integer int int32 int64 long short",
    "number": "number float double decimal bigdecimal",
    "boolean": "boolean bool",
    "array": "array list",
    "object": "object map dict",
    "null": "null",
}
_TYPES = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_JSON_TYPES: dict[type, set[str]] = {
    str: {"string"},
    int: {"integer", "number"},
    float: {"number"},
    bool: {"boolean"},
    list: {"array"},
    dict: {"object"},
    type(None): {"null"},
}
COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,400})(\.[0-9]+)?")
_REGEX_LITERAL = re.compile(r"/(\^.*|.*\$)/([gimu]*)")
_HYPHEN_AFTER_CLASS = re.compile(r"(\\[wds])-")


def annotations(node: Node) -> Schema:
    """What describes a value without limiting it."""
    raw = node.mapping
    found: Schema = {
        key: text for key in ("title", "description") if key in raw and (text := node.text(key))
    }
    if raw.get("default") is not None:
        found["default"] = _sample(raw["default"], node)
    if examples := _examples(node):
        found["examples"] = _sample(examples, node)
    if node.flag("deprecated"):
        found["deprecated"] = True
    return found


def without_echo(schema: Schema, name: str) -> Schema:
    """Pydantic gives `bill_id` the title "Bill Id", which would pass for an explanation."""
    if "title" in schema and _letters(schema["title"]) == _letters(name):
        return {key: value for key, value in schema.items() if key != "title"}
    return schema


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _sample(value: Any, node: Node) -> Any:
    """An unquoted 1.10 is "1.10" where the type is text. A parameter's type is in its schema."""
    is_text = "string" in (*node.texts("type"), *node["schema"].texts("type"))
    return node.document.as_written(value) if is_text else value


def _examples(node: Node) -> list[Any]:
    raw = node.mapping
    listed = raw.get("examples") or []
    if isinstance(listed, dict):
        listed = [example["value"].value for _, example in node["examples"].entries()]
    given = [
        raw.get("example"),
        raw.get("x-example"),
        *(listed if isinstance(listed, list) else []),
    ]
    return [example for example in given if example is not None and example != ""]


def is_nullable(node: Node) -> bool:
    return bool(node.flag("nullable") or node.flag("x-nullable"))


def constraints(node: Node) -> Schema:
    raw = node.mapping
    found: Schema = {}
    if "type" in raw:
        spelled = [name.lower() for name in node.texts("type")]
        if isinstance(raw["type"], list) and None in raw["type"]:
            spelled.append("null")
        if spelled and all(name in _TYPES for name in spelled):
            found["type"] = list(dict.fromkeys(_TYPES[name] for name in spelled))
        if "file" in spelled or "binary" in spelled:
            found["format"] = "binary"
    for key in ("format", "contentEncoding", "contentMediaType"):
        if key in raw and (text := node.text(key)):
            found[key] = text
    if "const" in raw:
        found["enum"] = [_sample(raw["const"], node)]
    elif isinstance(raw.get("enum"), list) and raw["enum"]:
        found["enum"] = _sample(raw["enum"], node)
    if node.flag("uniqueItems"):
        found["uniqueItems"] = True
    return found | _limits(raw)


def _limits(raw: dict[str, Any]) -> Schema:
    found: Schema = {}
    for key in COUNTS:
        if key in raw and (count := _number(raw[key])) is not None and 0 <= count < 2**31 - 1:
            found[key] = int(count)
    for inclusive, exclusive in BOUNDS.items():
        if inclusive in raw and (bound := _number(raw[inclusive])) is not None:
            found[exclusive if raw.get(exclusive) is True else inclusive] = bound
        if exclusive in raw and (bound := _number(raw[exclusive])) is not None:
            found[exclusive] = bound
    if "multipleOf" in raw and (step := _number(raw["multipleOf"])) and step > 0:
        found["multipleOf"] = step
    return found


def _number(value: Any) -> int | float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = json.loads(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    return None


def types_of(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def fitted(values: list[Any], types: list[str]) -> list[Any]:
    """The distinct values in a type's own form: "1" for an integer is 1. Misfits are left out."""
    distinct: dict[str, Any] = {}
    for value in values:
        for form in _forms(value):
            if not types or _JSON_TYPES[type(form)].intersection(types):
                distinct.setdefault(repr(form), form)
                break
    return list(distinct.values())


def _forms(value: Any) -> list[Any]:
    if isinstance(value, str):
        if value.lower() in ("true", "false"):
            return [value, value.lower() == "true"]
        number = _number(value)
        return [value] if number is None else [value, number]
    if isinstance(value, float):
        if not math.isfinite(value):
            return []
        return [value, *([int(value)] if value.is_integer() else []), str(value)]
    return [value, json.dumps(value)] if isinstance(value, int) else [value]


def with_fitted_samples(schema: Schema, like: Schema) -> Schema:
    """Keeps only a default and examples that `like` takes, since a model copies them."""
    if "default" not in schema and "examples" not in schema:
        return schema

    def fitting(values: list[Any]) -> list[Any]:
        values = fitted(values, types_of(like))
        return [value for value in values if value in like.get("enum", values)]

    kept = {key: value for key, value in schema.items() if key not in ("default", "examples")}
    if "default" in schema and (default := fitting([schema["default"]])):
        kept["default"] = default[0]
    if examples := fitting(schema.get("examples", [])):
        kept["examples"] = examples
    return kept


@lru_cache(maxsize=4096)
def usable_pattern(pattern: str) -> str | None:
    """The pattern in a form that the server's validator compiles, if it has one."""
    if literal := _REGEX_LITERAL.fullmatch(pattern):  # JavaScript's /^a$/i would match nothing.
        pattern = f"(?i){literal[1]}" if "i" in literal[2] else literal[1]
    # Java, .NET and PHP read the hyphen in [\w-.] as itself.
    for form in (pattern, _HYPHEN_AFTER_CLASS.sub(r"\1\\-", pattern)):
        try:
            jsonschema_rs.Draft202012Validator({"pattern": form}, offline=True)
        except ValueError:
            continue
        return form
    return None
