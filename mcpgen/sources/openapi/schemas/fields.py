"""The fields of an object body, gathered from all its branches to become top-level arguments."""

from dataclasses import dataclass, field

from ....runtime.common.schemas import ENUM_LABELS
from ....runtime.contract.base import Schema
from .converter import PREFIX, Schemas
from .keywords import types_of

_MAX_UNION_DEPTH = 8
_ANYTHING: Schema = {}
_NOTES = ("title", "description", "examples", "default")


@dataclass
class Fields:
    properties: dict[str, Schema] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    others: Schema | bool | None = None
    """What the spec says about fields that it does not name."""


def with_note(schema: Schema, note: str) -> Schema:
    description = schema.get("description", "")
    if description and description[-1] not in ".。!?":
        description += "."
    return schema | {"description": f"{description} {note}".strip()}


def fields_of(schema: Schema, schemas: Schemas) -> Fields | None:
    """None if the value need not be an object, or if the spec leaves all its fields open."""
    fields = _Gatherer(schemas).gather(schema, 0)
    if fields is None or not (fields.properties or fields.others is False):
        return None
    for name in fields.required:
        fields.properties.setdefault(name, {})
    return fields


class _Gatherer:
    def __init__(self, schemas: Schemas) -> None:
        self._schemas = schemas
        self._gathered: dict[int, Fields | None] = {}

    def gather(self, written: Schema, depth: int) -> Fields | None:
        if id(written) not in self._gathered:
            self._gathered[id(written)] = None  # What a union that holds itself finds.
            if depth <= _MAX_UNION_DEPTH:
                self._gathered[id(written)] = self._gather(self._schemas.resolve(written), depth)
        return self._gathered[id(written)]

    def _gather(self, schema: Schema, depth: int) -> Fields | None:
        if set(types_of(schema)) - {"object", "null"}:
            return None
        fields = Fields(dict(schema.get("properties", {})), list(schema.get("required", [])))
        fields.others = (
            True if "patternProperties" in schema else schema.get("additionalProperties")
        )
        if "properties" in schema and not fields.properties and fields.others is None:
            fields.others = False  # Every field is read-only.
        for choice in (schema, *schema.get("allOf", ())):
            branches = [branch for branch in choice.get("anyOf", ()) if branch != {"type": "null"}]
            if "if" in choice:
                branches += [choice.get("then", _ANYTHING), choice.get("else", _ANYTHING)]
            if branches and not self._add_union(fields, branches, depth):
                return None
        return fields

    def _add_union(self, fields: Fields, branches: list[Schema], depth: int) -> bool:
        options = [found for branch in branches if (found := self.gather(branch, depth + 1))]
        if len(options) < len(branches):
            return False
        labels = [self._label(branch) for branch in branches]
        holders_of: dict[str, list[int]] = {}
        for at, option in enumerate(options):
            for name in option.properties:
                holders_of.setdefault(name, []).append(at)
        for name, holders in holders_of.items():
            if name in fields.properties:
                continue
            merged = self._either([options[at].properties[name] for at in holders])
            if len(holders) < len(options) and all(labels[at] for at in holders):
                only_for = ", ".join(dict.fromkeys(labels[at] for at in holders))
                merged = with_note(merged, f"Only for: {only_for}.")
            fields.properties[name] = merged
        for name in options[0].required:
            if name not in fields.required and all(name in other.required for other in options):
                fields.required.append(name)
        if any(option.others for option in options) or any(map(self._is_open, branches)):
            fields.others = True
        return True

    def _is_open(self, branch: Schema) -> bool:
        schema = self._schemas.resolve(branch)
        closed = {"properties", "additionalProperties", "anyOf"}
        return "object" in types_of(schema) and closed.isdisjoint(schema)

    def _label(self, branch: Schema) -> str:
        title = self._schemas.resolve(branch).get("title")
        return str(title or branch.get("$ref", "").removeprefix(PREFIX))

    def _either(self, choices: list[Schema]) -> Schema:
        """One schema for a field that several branches define."""
        shapes: list[Schema] = []
        for choice in choices:
            shape = {key: value for key, value in choice.items() if key not in _NOTES}
            if shape not in shapes:
                shapes.append(shape)
        notes: Schema = {}
        if described := [choice["description"] for choice in choices if "description" in choice]:
            notes["description"] = described[0]
        if examples := _distinct(choices, "examples"):
            notes["examples"] = examples
        if len(shapes) == 1:
            return choices[0] | notes
        resolved = [self._schemas.resolve(shape) for shape in shapes]
        if all(
            "enum" in shape and shape.get("type") == resolved[0].get("type") for shape in resolved
        ):
            typed = {"type": resolved[0]["type"]} if "type" in resolved[0] else {}
            labels = [pair for shape in resolved for pair in shape.get(ENUM_LABELS, {}).items()]
            notes |= {ENUM_LABELS: dict(labels)} if labels else {}
            return typed | {"enum": _distinct(resolved, "enum")} | notes
        return {"anyOf": shapes} | notes


def _distinct(schemas: list[Schema], key: str) -> list[object]:
    return list(
        {repr(value): value for schema in schemas for value in schema.get(key, ())}.values()
    )
