"""Makes arguments that fit a JSON Schema. It shares no code with the server that checks them."""

import math
import random
import re
from collections.abc import Iterator, Mapping
from typing import Any

import jsonschema_rs
from rstr.xeger import Xeger

Schema = dict[str, Any]

OPTIONAL_DEPTH = 3
"""Optional fields are filled down to this level; some schemas have millions below it."""
OPTIONAL_FIELDS = 400
MAX_DEPTH = 25

_BY_FORMAT = {
    "date": "2024-01-31",
    "date-time": "2024-01-31T09:00:00Z",
    "time": "09:00:00Z",
    "duration": "P1D",
    "email": "someone@example.com",
    "uri": "https://example.com/a",
    "url": "https://example.com/a",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "hostname": "example.com",
    "byte": "YWJj",
    "binary": "YWJj",
    "decimal": "1",
    "int64": "1",
}
_UPLOAD_FIELDS = {"content", "text", "filename", "media_type"}
"""An upload takes exactly one of the first two, which its schema does not state."""
_TEXTS = ("abc", "1", "ABC", "2024-01-31", "2024-01-31T09:00:00", "09:00:00", "P1D", "en", "0A")


class NoSample(Exception):
    """This branch of a schema has no value that the sampler can find."""


def sample(schema: Schema, definitions: Mapping[str, Any], *, optional: bool) -> Any:
    """With `optional`, fields that are not required are filled too, and later branches tried."""
    return _Sampler(definitions, optional).value([schema], 0)


class _Sampler:
    def __init__(self, definitions: Mapping[str, Any], optional: bool) -> None:
        self._definitions = definitions
        self._optional = optional
        self._room = OPTIONAL_FIELDS if optional else 0
        self._random = random.Random(0)

    def value(self, schemas: list[Any], depth: int) -> Any:
        """A value that fits all of the schemas."""
        if depth <= MAX_DEPTH:
            for parts in self._readings(schemas, [], frozenset(), depth):
                try:
                    return self._plain(parts, depth)
                except NoSample:
                    continue
        raise NoSample

    def _readings(
        self, pending: list[Any], parts: list[Schema], seen: frozenset[str], depth: int
    ) -> Iterator[list[Schema]]:
        """Each way to choose among alternatives, as the plain schemas that then apply."""
        if not pending:
            yield parts
            return
        schema, *rest = pending
        if schema is False:
            return
        schema = schema if isinstance(schema, dict) else {}
        name = schema.get("$ref", "").removeprefix("#/$defs/")
        if name and name not in seen:
            rest, seen = [self._definitions[name], *rest], seen | {name}
        rest = [*schema.get("allOf", ()), *rest]
        keyword = next((key for key in ("oneOf", "anyOf") if schema.get(key)), None)
        if keyword is None:
            yield from self._readings(rest, [*parts, schema], seen, depth)
            return
        options = list(schema[keyword])
        if self._optional and depth <= OPTIONAL_DEPTH:
            self._random.shuffle(options)
        options.sort(key=lambda option: isinstance(option, dict) and option.get("type") == "null")
        own = {key: item for key, item in schema.items() if key not in (keyword, "$ref", "allOf")}
        for option in options:
            rivals = _rival_fields(option, options) if keyword == "oneOf" else {}
            yield from self._readings([own, option, rivals, *rest], parts, seen, depth)

    def _plain(self, parts: list[Schema], depth: int) -> Any:
        merged = {key: item for part in reversed(parts) for key, item in part.items()}
        if "const" in merged or "enum" in merged:
            values = [merged["const"]] if "const" in merged else merged["enum"]
            return _first_fit(sorted(values, key=lambda value: value in (None, "")), parts)
        match _type_of(parts, merged):
            case "object":
                return self._object(parts, merged, depth)
            case "array":
                return self._array(parts, merged, depth)
            case "integer" | "number":
                return _first_fit(_numbers(merged), parts)
            case "boolean":
                return True
            case "null":
                return None
        return _first_fit(self._texts(merged), parts)

    def _object(self, parts: list[Schema], merged: Schema, depth: int) -> dict[str, Any]:
        fields: dict[str, list[Any]] = {}
        for part in parts:
            for name, schema in part.get("properties", {}).items():
                fields.setdefault(name, []).append(schema)
        required = [name for part in parts for name in part.get("required", ())]
        barred = {name for part in parts for name in _barred(part.get("not", {}))}
        if fields.keys() == _UPLOAD_FIELDS:
            required, barred = ["content"], {"text"}
        if barred.intersection(required):
            raise NoSample
        extra = [merged.get("additionalProperties") or {}]
        result = {name: self.value(fields.get(name, extra), depth + 1) for name in required}
        least, most = merged.get("minProperties", 0), merged.get("maxProperties", math.inf)
        for name in fields or (["key"] if merged.get("additionalProperties") or least else []):
            wanted = depth == 0 or (depth < OPTIONAL_DEPTH and self._room > 0)
            if name in result or name in barred or len(result) >= most:
                continue
            if (self._optional and wanted) or len(result) < least:
                self._room -= 1
                try:
                    result[name] = self.value(fields.get(name, extra), depth + 1)
                except NoSample:
                    continue
        return result

    def _array(self, parts: list[Schema], merged: Schema, depth: int) -> list[Any]:
        items = [part["items"] for part in parts if "items" in part]
        items += [{"examples": one} for one in merged.get("examples", ()) if isinstance(one, list)]
        result = [self.value([schema], depth + 1) for schema in merged.get("prefixItems", ())]
        usual = 1 if depth <= OPTIONAL_DEPTH else 0
        count = min(max(merged.get("minItems", 0), usual), merged.get("maxItems", math.inf))
        return result + [self.value(items, depth + 1) for _ in range(count - len(result))]

    def _texts(self, schema: Schema) -> Iterator[Any]:
        if schema.get("contentEncoding") == "base64":
            yield _BY_FORMAT["byte"]
        if schema.get("format") in _BY_FORMAT:
            yield _BY_FORMAT[schema["format"]]
        yield from (example for example in schema.get("examples", ()) if isinstance(example, str))
        for text in _TEXTS:
            yield text.ljust(schema.get("minLength", 0), text[-1])[: schema.get("maxLength")]
        try:
            for _ in range(200):
                yield Xeger(self._random).xeger(schema.get("pattern", ""))
        except (re.error, KeyError):
            return


def _type_of(parts: list[Schema], merged: Schema) -> str:
    stated = [
        [p["type"]] if isinstance(p["type"], str) else p["type"] for p in parts if "type" in p
    ]
    if not stated:
        if merged.keys() & {"properties", "required", "additionalProperties"}:
            return "object"
        return "array" if "items" in merged else "string"
    for name in sorted((name for names in stated for name in names), key="null".__eq__):
        if all(name in names or (name == "integer" and "number" in names) for names in stated):
            return str(name)
    raise NoSample


def _rival_fields(chosen: Any, options: list[Any]) -> Schema:
    """Forbids the fields that would make a second branch of a `oneOf` fit."""
    if not isinstance(chosen, dict) or chosen.keys() != {"required"}:
        return {}
    names = [name for option in options if option != chosen for name in option.get("required", ())]
    others = [{"required": [name]} for name in names if name not in chosen["required"]]
    return {"not": {"anyOf": others}} if others else {}


def _barred(negated: Schema) -> list[str]:
    """The fields that a `not` forbids, as in the branches of an XSD choice."""
    options = [negated, *negated.get("anyOf", ())]
    return [option["required"][-1] for option in options if option.get("required")]


def _numbers(schema: Schema) -> list[float]:
    keys = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
    bounds = [schema[key] for key in keys if key in schema]
    near = [int(bound) + step for bound in bounds for step in (0, 1, -1)]
    return [1, *near, *bounds, sum(bounds[:2]) / 2]


def _first_fit(candidates: Any, parts: list[Schema]) -> Any:
    structural = ("$ref", "allOf", "properties", "items", "additionalProperties", "prefixItems")
    plain = [{key: item for key, item in part.items() if key not in structural} for part in parts]
    validator = jsonschema_rs.Draft202012Validator({"allOf": [{}, *plain]}, offline=True)
    for candidate in candidates:
        if validator.is_valid(candidate):
            return candidate
    raise NoSample
