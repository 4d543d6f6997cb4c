"""Cuts a schema down to what every host accepts: no references, all typed, and bounded in size."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ..contract.base import Schema
from .schemas import (
    COMBINATORS,
    ENUM_FLAGS,
    ENUM_LABELS,
    Definitions,
    referenced_name,
    resolve,
    stated_types,
    types_of,
)
from .values import encode_json

MAX_LISTED_CHARS = 12_000
_CUT_NOTE = "[details not listed]"
_ANY_TYPE = ["string", "number", "boolean", "object", "array", "null"]
_PLAIN_KEYWORDS = frozenset(
    """default examples format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
    minLength maxLength minItems maxItems uniqueItems minProperties maxProperties contentEncoding
    contentMediaType deprecated""".split()  # noqa: SIM905
)
# Some providers refuse a schema that nests more deeply.
_MAX_DEPTH = 8


@dataclass(frozen=True)
class _Detail:
    """How much each field may say. A root with many fields gets less."""

    description: int
    enum: int
    keywords: frozenset[str]


_DETAILS = (
    _Detail(1000, 3000, _PLAIN_KEYWORDS),
    _Detail(250, 600, _PLAIN_KEYWORDS),
    _Detail(80, 200, _PLAIN_KEYWORDS - {"examples"}),
    _Detail(0, 0, frozenset()),
)


@dataclass
class _Node:
    """A schema that is listed so far without its fields or alternatives."""

    listed: Schema
    full: Schema
    ancestors: frozenset[str | None]
    depth: int
    children: list["_Node"] = field(default_factory=list)


@dataclass(frozen=True)
class Listed:
    schema: Schema
    complete: bool


def list_schema(schema: Schema, definitions: Definitions, limit: int = MAX_LISTED_CHARS) -> Listed:
    """Opens the schema level by level for as long as it stays within `limit` characters."""
    for detail in _DETAILS:
        lister = _Lister(definitions, detail, limit)
        if (listed := lister.run(schema)) is not None:
            return Listed(listed, lister.complete and detail is _DETAILS[0])
    return Listed(_first_fields(schema, definitions, limit), complete=False)


def as_alternatives(schema: Schema) -> Schema:
    """A list of types as `anyOf`, which more hosts understand in a tool's own arguments."""
    if not isinstance(schema.get("type"), list):
        return schema
    shared = {key: value for key, value in schema.items() if key not in ("type", "items")}
    items = {"items": schema.get("items", {})}
    options = [{"type": name, **(items if name == "array" else {})} for name in schema["type"]]
    return shared if shared.keys() & {*COMBINATORS} else {**shared, "anyOf": options}


def _argument(schema: Schema) -> Schema:
    is_union = isinstance(schema.get("type"), list) and len(set(schema["type"]) - {"null"}) > 1
    return as_alternatives(schema) if is_union else schema


def _first_fields(schema: Schema, definitions: Definitions, limit: int) -> Schema:
    """For a root whose field names alone are too many: the required ones, then what fits."""
    schema = resolve(schema, definitions)
    properties, required = schema.get("properties", {}), set(schema.get("required", ()))
    names = sorted(properties, key=lambda name: name not in required)
    while True:
        names = names[: len(names) * 4 // 5]
        fewer = {
            "type": "object",
            "properties": {name: properties[name] for name in names},
            "required": [name for name in names if name in required],
        }
        if listed := _Lister(definitions, _DETAILS[-1], limit).run(fewer):
            return listed


def _size(value: Any) -> int:
    # Measured with spaces after separators, so that the limit holds however a host counts.
    return len(msgspec.json.format(encode_json(value), indent=0).decode())


class _Lister:
    def __init__(self, definitions: Definitions, detail: _Detail, limit: int) -> None:
        self._definitions = definitions
        self._detail = detail
        self._limit = limit
        self.complete = True

    def run(self, schema: Schema) -> Schema | None:
        """None if not even the root's own fields fit."""
        holder = _Node({}, {}, frozenset(), -1)
        root = self._closed(schema, holder)
        room = self._limit - _size(root)
        pending = deque(holder.children)
        while pending:
            node = pending.popleft()
            opened = self._opened(node)
            growth = _size(opened) - _size(node.listed)
            if growth <= room:
                room -= growth
                node.listed.clear()
                node.listed.update(opened)
                pending.extend(node.children)
            elif node.listed is root:
                return None
            else:
                self.complete = False
        return root if room >= 0 else None

    def _closed(self, schema: Any, parent: _Node, *, typed: bool = True) -> Schema:
        """A schema without its fields or alternatives. If it has any, `parent` remembers it."""
        name = referenced_name(schema) if isinstance(schema, dict) else None
        full = resolve(schema, self._definitions)
        node = _Node({}, full, parent.ancestors | {name}, parent.depth + 1)
        stop = node.depth > _MAX_DEPTH or (name is not None and name in parent.ancestors)
        listed, cut = self._own_keywords(full)
        types = types_of(full, self._definitions) or (_ANY_TYPE if typed else [])
        if types:
            listed["type"] = types[0] if len(types) == 1 else types
        if "array" in types:
            listed["items"] = {}
        if _has_structure(full):
            if stop:
                self.complete = False
            else:
                parent.children.append(node)
            cut = True
        elif "items" in full and "array" in types and not stop:
            listed["items"] = self._closed(full["items"], node)
            parent.children.extend(node.children)
        if cut and self._detail.description:
            listed["description"] = f"{listed.get('description', '')} {_CUT_NOTE}".lstrip()
        node.listed = _argument(listed) if node.depth == 1 else listed
        return node.listed

    def _opened(self, node: _Node) -> Schema:
        full = node.full
        listed, _ = self._own_keywords(full)
        if types := stated_types(full):
            listed = {"type": types[0] if len(types) == 1 else types, **listed}
        if "array" in types:
            listed["items"] = self._closed(full["items"], node) if "items" in full else {}
        if "properties" in full:
            listed["properties"] = {
                name: self._closed(child, node)
                for name, child in full["properties"].items()
                if child is not False
            }
        if full.get("required"):
            listed["required"] = list(full["required"])
        if isinstance(extra := full.get("additionalProperties"), dict) and extra:
            listed["additionalProperties"] = self._closed(extra, node)
        elif extra is False and "patternProperties" not in full:
            listed["additionalProperties"] = False
        # A root with its own fields lists no combinator, since hosts refuse that.
        if node.depth > 0 or "properties" not in full:
            for keyword, options in _informative_combinators(full):
                listed[keyword] = [self._closed(option, node, typed=False) for option in options]
        if not listed.keys() & {"type", *COMBINATORS}:
            listed.update(type=_ANY_TYPE, items={})
        return _argument(listed) if node.depth == 1 else listed

    def _own_keywords(self, full: Schema) -> tuple[Schema, bool]:
        """The keywords that describe the value itself, and whether a long enum was left out."""
        listed: Schema = {}
        description = str(full.get("description") or full.get("title") or "")
        if description and self._detail.description:
            fits = len(description) <= self._detail.description
            listed["description"] = (
                description if fits else description[: self._detail.description - 1] + "…"
            )
        values = [full["const"]] if "const" in full else full.get("enum")
        cut = values is not None and _size(values) > self._detail.enum
        if cut:
            self.complete = False
        elif values:
            listed["enum"] = list({encode_json(value): value for value in values}.values())
        if legend := _legend(full):
            if len(legend) <= self._detail.enum:
                listed["description"] = f"{listed.get('description', '')} {legend}".lstrip()
            else:
                cut, self.complete = True, False
        for keyword, value in full.items():
            is_bulky = isinstance(value, str | list | dict) and _size(value) > 500
            if keyword in self._detail.keywords and not is_bulky:
                listed[keyword] = value
        return listed, cut


def _legend(schema: Schema) -> str:
    """Hosts drop keywords that they do not know, so an enum's labels go into its description."""
    if ENUM_LABELS not in schema:
        return ""
    labels = schema[ENUM_LABELS]
    allowed = set(map(str, schema.get("enum") or labels))
    listed = "; ".join(
        f"{value} = {label}" if label else value
        for value, label in labels.items()
        if value in allowed
    )
    if listed and schema.get(ENUM_FLAGS):
        how = "join them with commas" if "string" in stated_types(schema) else "add them up"
        return f"(Flags: {listed}. For several, {how}.)"
    return listed and f"({listed})"


def _has_structure(schema: Schema) -> bool:
    return bool(
        "properties" in schema
        or isinstance(schema.get("additionalProperties"), dict)
        or any(keyword in schema for keyword in COMBINATORS)
    )


def _informative_combinators(schema: Schema) -> Iterator[tuple[str, list[Any]]]:
    """Leaves out those that only constrain, such as "one of these fields is required"."""
    for keyword in COMBINATORS:
        options = schema.get(keyword, ())
        telling = [
            option
            for option in options
            if isinstance(option, dict) and (stated_types(option) or option.keys() & _LEADS_ON)
        ]
        if telling and (keyword == "allOf" or len(telling) == len(options)):
            # The listing drops some constraints, so alternatives may come to overlap.
            yield ("anyOf" if keyword == "oneOf" else keyword), telling


_LEADS_ON = frozenset({"$ref", *COMBINATORS})
