"""The contract's types as the JSON Schema of a tool's arguments."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from anyascii import anyascii

from ....naming import UniqueNames
from ....runtime.contract.backends.soap import (
    TYPE_KEY,
    Field,
    Group,
    Particle,
    Type,
    keys_of,
    may_be_empty,
    needed_keys,
)
from ....runtime.contract.base import Schema
from .datasets import dataset_schema
from .simple import described, json_value
from .types import Types

_MAX_INLINE_VALUES = 12
_MAX_RULE_SIZE = 2500
_NAME_ROOM = 200


class Schemas:
    def __init__(self, types: Types, *, encoded: bool) -> None:
        self._types = types
        # In SOAP encoding an absent member is a null one, and toolkits mark them all nillable.
        self._null_may_be_absent = encoded
        self._names: dict[tuple[str, bool], str] = {}
        self._free_names = UniqueNames(room=_NAME_ROOM)
        self._definitions: dict[str, Schema] = {}
        self._pending: deque[tuple[str, bool]] = deque()

    def definitions(self) -> dict[str, Schema]:
        while self._pending:
            type_id, is_marked = wanted = self._pending.popleft()
            self._definitions[self._names[wanted]] = self._definition(type_id, is_marked)
        return self._definitions

    def object(self, kind: Type, *, parts: bool = False) -> Schema:
        """With `parts`, the fields are a message's parts, which are never left out."""
        required = needed_keys(kind.content) if kind.content else []
        if self._null_may_be_absent and not parts:
            required = [key for key in required if not kind.fields[key].nillable]
        own = (field for key, field in kind.fields.items() if key not in kind.elements)
        required += [key for field in own for key in needed_keys(field)]
        schema: Schema = {
            "type": "object",
            "properties": {key: self._field(field) for key, field in kind.fields.items()},
            "required": required,
            "additionalProperties": False,
        }
        rules = list(_rules(kind.content)) if kind.content else []
        for key, note in _choice_notes(kind.content):
            schema["properties"][key] = described(schema["properties"][key], note)
        return schema | (rules[0] if len(rules) == 1 else {"allOf": rules} if rules else {})

    def open_content(self, kind: Type) -> Schema:
        """The keywords that admit what a type's xsd:any and xsd:anyAttribute allow."""
        patterns: Schema = (
            {"^@": {"type": ["string", "number", "boolean"]}} if kind.open_attributes else {}
        )
        if kind.wildcard is None:
            return {"patternProperties": patterns} if patterns else {}
        if kind.wildcard.namespace is None:
            note = "Also takes elements of other namespaces, keyed as {namespace}name."
            return {"patternProperties": patterns | {r"^\{": {}}, "description": note}
        return {"additionalProperties": True, "description": "Also takes elements of other names."}

    def _field(self, field: Field) -> Schema:
        kind, schema = self._types[field.type], self._value(field.type)
        if field.fixed is not None and kind.kind not in ("complex", "list"):
            schema = schema | {"enum": [json_value(field.fixed, kind.kind)]}
        if field.nillable:
            schema = _nullable(schema)
        if field.repeats:
            limits = {"minItems": field.least, "maxItems": field.most}
            schema = {"type": "array", "items": schema} | {k: n for k, n in limits.items() if n}
        elif (default := self._types.particles.defaults.get(field)) and kind.kind != "list":
            schema = schema | {"default": json_value(default, kind.kind)}
        return described(schema, self._types.particles.notes.get(field, ""))

    def _value(self, type_id: str) -> Schema:
        kind = self._types[type_id]
        if type_id in self._types.simple:
            schema = self._types.simple[type_id]
            if len(schema.get("enum", ())) <= _MAX_INLINE_VALUES:
                return schema
        if not kind.derived:
            return self._reference(type_id)
        options = [] if kind.abstract else [self._reference(type_id)]
        options += [self._reference(subtype, is_marked=True) for subtype in kind.derived]
        if len(options) == 1:
            return options[0]
        # A listing that is cut short still shows which types there are.
        verb = "must" if kind.abstract else "may"
        note = f"Its {TYPE_KEY} {verb} be one of: {', '.join(kind.derived)}."
        return {"anyOf": options, "description": note}

    def _reference(self, type_id: str, *, is_marked: bool = False) -> Schema:
        """With `is_marked`, the type stands in for its base, so a value must name it."""
        wanted = (type_id, is_marked)
        if wanted not in self._names:
            name = re.sub(r"[^A-Za-z0-9_.-]", "_", anyascii(type_id)) + ".derived" * is_marked
            self._names[wanted] = self._free_names.take(name)
            self._definitions[self._names[wanted]] = {}
            self._pending.append(wanted)
        return {"$ref": f"#/$defs/{self._names[wanted]}"}

    def _definition(self, type_id: str, is_marked: bool) -> Schema:
        kind = self._types[type_id]
        if type_id in self._types.simple:
            return self._types.simple[type_id]
        if kind.dataset:
            schema = dataset_schema(kind.dataset, self._types.simple)
        elif kind.kind == "array":
            schema = self._value(kind.item)
            for _ in range(kind.dimensions):
                schema = {"type": "array", "items": schema}
        else:
            schema = self.object(kind) | self.open_content(kind)
            if is_marked or kind.derived:
                marker = {TYPE_KEY: {"type": "string", "enum": [type_id]}}
                schema["properties"] = marker | schema["properties"]
                schema["required"] = [TYPE_KEY] * is_marked + schema["required"]
            if not schema["required"]:
                del schema["required"]
        return described(schema, self._types.notes.get(type_id, ""))


def _nullable(schema: Schema) -> Schema:
    if not schema:
        return schema
    if "$ref" in schema:
        return {"anyOf": [schema, {"type": "null"}]}
    if "anyOf" in schema:
        return schema | {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    stated = schema.get("type", [])
    wider: dict[str, Any] = {"type": [*([stated] if isinstance(stated, str) else stated), "null"]}
    return schema | wider | ({"enum": [*schema["enum"], None]} if "enum" in schema else {})


def _rules(part: Particle) -> Iterator[Schema]:
    """What choices and optional groups demand, beyond the keys that are always required."""
    if not isinstance(part, Group):
        return
    keys = keys_of(part)
    if not part.choice and not part.optional:
        for member in part.members:
            yield from _rules(member)
        return
    members = part.members if part.choice else [Group(part.members)]
    absent: list[Schema] = []
    if part.optional and not any(map(may_be_empty, members)):
        absent = [{"not": _any_of(keys)}]
    needs = [needed_keys(member) for member in members]
    if not keys or (part.optional and len(keys) == 1):
        return
    if needs == [[key] for key in keys] == [keys_of(member) for member in members]:
        yield {"oneOf": [*({"required": needed} for needed in needs), *absent]}
    elif len(members) * len(keys) <= _MAX_RULE_SIZE:  # A larger one is left to the backend.
        branches = [_branch(member, keys) for member in members]
        if all(branches):
            yield {"anyOf": branches + absent}


def _branch(member: Particle, all_keys: list[str]) -> Schema:
    branch: Schema = {"required": needed_keys(member)} if needed_keys(member) else {}
    own = set(keys_of(member))
    if others := [key for key in all_keys if key not in own]:
        branch["not"] = _any_of(others)
    if nested := list(_rules(member)):
        branch["allOf"] = nested
    return branch


def _any_of(keys: list[str]) -> Schema:
    return {"anyOf": [{"required": [key]} for key in keys]}


def _choice_notes(part: Particle | None) -> Iterator[tuple[str, str]]:
    """Says each choice in words on its first key, since a listing may lose the rule."""
    if not isinstance(part, Group):
        return
    branches = [" + ".join(keys) for member in part.members if (keys := keys_of(member))]
    if part.choice and len(branches) > 1:
        amount = "at most" if may_be_empty(part) else "exactly"
        yield keys_of(part)[0], f"Give {amount} one of: {', '.join(branches)}."
    for member in part.members:
        yield from _choice_notes(member)
