"""A spec's request schemas as JSON Schema 2020-12.

`allOf` is merged, because generators write parts that forbid each other's fields or require a
read-only one. Whatever holds a reference becomes a shared definition, so cycles end there.
"""

from typing import Any

from ....diagnostics import Diagnostics
from ....naming import UniqueNames, argument_alias
from ....runtime.common.schemas import ENUM_LABELS
from ....runtime.contract.base import Schema
from ..nodes import Node, Unusable
from . import enums, keywords
from .composition import parts_of, properties_of, schema_name, target_if_any
from .discriminators import Discriminators

PREFIX = "#/$defs/"
_SHAPING = {
    *("properties", "required", "additionalProperties", "patternProperties", "items", "enum"),
    *("prefixItems", "const", "oneOf", "anyOf", "pattern", "if", "not", "multipleOf"),
    *keywords.COUNTS,
    *keywords.BOUNDS,
    *keywords.BOUNDS.values(),
}
# Conversion loosens schemas, and under `not` a looser schema would refuse good input.
_SAFE_TO_NEGATE = {"enum", "const", "required", "type"}
_IMPLIED_TYPES = {"properties": "object", "additionalProperties": "object", "items": "array"}


class Schemas:
    def __init__(self, root: Node, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics
        self._discriminators = Discriminators(root)
        self._definitions: dict[str, Schema] = {}
        self._names: dict[tuple[int, ...], str] = {}
        self._free_names = UniqueNames()
        self._pending: list[tuple[str, list[Node]]] = []
        # Keeps the nodes too, so that no other value can take one of their ids.
        self._converted: dict[tuple[int, ...], tuple[Schema, tuple[Node, ...]]] = {}

    def convert(self, node: Node) -> Schema:
        schema = self._convert(node)
        while self._pending:
            name, nodes = self._pending.pop()
            self._definitions[name] = self._definition(nodes)
        return schema

    def resolve(self, schema: Schema) -> Schema:
        """The schema with the definition that it refers to in place of the reference."""
        if "$ref" not in schema:
            return schema
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        return self._definitions[schema["$ref"].removeprefix(PREFIX)] | beside

    def reached_from(self, schemas: list[Schema]) -> dict[str, Schema]:
        reached: dict[str, Schema] = {}
        seen: set[int] = set()
        while schemas:
            schema = schemas.pop()
            if id(schema) in seen:
                continue
            seen.add(id(schema))
            if name := schema.get("$ref", "").removeprefix(PREFIX):
                reached[name] = self._definitions[name]
                schemas.append(reached[name])
            for key in ("properties", "patternProperties"):
                schemas.extend(schema.get(key, {}).values())
            for key in ("anyOf", "allOf", "prefixItems"):
                schemas.extend(schema.get(key, ()))
            for key in ("items", "additionalProperties", "if", "then", "else"):
                if isinstance(schema.get(key), dict):
                    schemas.append(schema[key])
        return dict(sorted(reached.items()))

    def _convert(self, *nodes: Node) -> Schema:
        key = tuple(id(node.value) for node in nodes)
        if key not in self._converted:
            local = parts_of(nodes, lambda _: None)
            refers = any(part.reference is not None for part in local)
            self._converted[key] = (self._refer(local) if refers else self._merge(local), nodes)
        return self._converted[key][0]

    def _refer(self, local: list[Node]) -> Schema:
        shaping: list[Node] = []
        names: list[str] = []
        notes: Schema = {}
        for part in local:
            notes |= keywords.annotations(part)
            if part.reference is not None and (target := self._target(part)):
                shaping.append(target)
                names.append(schema_name(target))
            if not _SHAPING.isdisjoint(part.value):
                shaping.append(part)
        if not names:
            return self._merge(local)
        schema = self._define(names[-1], shaping)
        if any(keywords.is_nullable(part) or "null" in part.texts("type") for part in local):
            schema = {"anyOf": [schema, {"type": "null"}]}
        return schema | notes

    def _define(self, name: str, nodes: list[Node]) -> Schema:
        key = tuple(dict.fromkeys(id(node.value) for node in nodes))
        if key not in self._names:
            name = self._names[key] = self._free_names.take(argument_alias(name))
            self._definitions[name] = {}
            self._pending.append((name, nodes))
        return {"$ref": PREFIX + self._names[key]}

    def _definition(self, nodes: list[Node]) -> Schema:
        parts = parts_of(nodes, self._target)
        # A named schema may be nothing but a reference to the one that has the subtypes.
        base = next((part for part in reversed(parts) if part.reference is None), None)
        subtypes = self._discriminators.subtypes(base, parts) if base and len(nodes) == 1 else []
        if not base or not subtypes:
            return self._merge(parts)
        branches = [self._define(schema_name(node), [tag, node]) for tag, node in subtypes]
        if keywords.is_nullable(base):
            branches.append({"type": "null"})
        return keywords.annotations(base) | {"anyOf": branches}

    def _target(self, node: Node) -> Node | None:
        try:
            return node.files.target(node)
        except Unusable as fault:
            message = f"{fault}, so any value is accepted there"
            self._diagnostics.warn("broken-reference", message, fault.node.location, fault.fix)
            return None

    def _merge(self, parts: list[Node]) -> Schema:
        schema: Schema = {}
        for part in parts:
            own = keywords.constraints(part) | keywords.annotations(part)
            if "enum" in own and "enum" in schema:
                own["enum"] = _shared(own["enum"], schema["enum"]) or own["enum"]
            schema |= own
            if labels := enums.labels_of(part):
                schema[ENUM_LABELS] = labels
            if "pattern" in part and (pattern := self._pattern(part.value["pattern"], part)):
                schema["pattern"] = pattern
            if part["not"].mapping and part["not"].mapping.keys() <= _SAFE_TO_NEGATE:
                schema |= _negation(part["not"])
        schema |= self._object(parts)
        schema |= self._array(parts)
        schema |= self._alternatives(parts)
        schema = _typed(schema, nullable=any(map(keywords.is_nullable, parts)))
        return enums.combinable(schema) if any(map(enums.is_flags, parts)) else schema

    def _object(self, parts: list[Node]) -> Schema:
        schema: Schema = {}
        required = [name for part in parts for name in _required(part)]
        properties, read_only = {}, set()
        for name, nodes in properties_of(parts).items():
            if nodes[-1].value is False or is_read_only(nodes):
                read_only.add(name)
                continue
            properties[name] = keywords.without_echo(self._convert(*nodes), name)
            if any(node.mapping.get("required") is True for node in nodes):
                required.append(name)
        if properties or read_only:
            schema["properties"] = properties
        if required := [name for name in dict.fromkeys(required) if name not in read_only]:
            schema["required"] = required
        for part in parts:
            others = part.value.get("additionalProperties")
            if isinstance(others, dict):
                schema["additionalProperties"] = self._convert(part["additionalProperties"]) or True
            elif isinstance(others, bool):
                schema["additionalProperties"] = others
            for written, node in part["patternProperties"].entries():
                if pattern := self._pattern(written, part):
                    schema.setdefault("patternProperties", {})[pattern] = self._convert(node)
                else:
                    schema["additionalProperties"] = True
        return schema

    def _array(self, parts: list[Node]) -> Schema:
        schema: Schema = {}
        items = []
        for part in parts:
            if "prefixItems" in part and (leading := part["prefixItems"].elements()):
                schema["prefixItems"] = [self._convert(node) for node in leading]
            if isinstance(part.value.get("items"), list):
                # Those who write a list here mean "any of these", not a tuple.
                items.append(part.with_value({"anyOf": part.value["items"]}))
            elif "items" in part:
                items.append(part["items"])
        return schema | {"items": self._convert(*items)} if items else schema

    def _alternatives(self, parts: list[Node]) -> Schema:
        found: list[Schema] = []
        for part in parts:
            for key in ("oneOf", "anyOf"):
                branches = part[key].elements() if key in part else []
                if branches and not _is_chosen(branches, parts):
                    tagged = (self._discriminators.branch(part, node) for node in branches)
                    found.append({"anyOf": [self._convert(*nodes) for nodes in tagged]})
            if "if" in part:
                keys = [key for key in ("if", "then", "else") if key in part]
                found.append({key: self._convert(part[key]) for key in keys})
        if len(found) > 1:
            return {"allOf": found}
        return found[0] if found else {}

    def _pattern(self, written: Any, node: Node) -> str | None:
        pattern = keywords.usable_pattern(str(written))
        if pattern is None:
            self._diagnostics.warn(
                "bad-pattern",
                f"the pattern {written} is no ECMAScript regular expression, so it is not checked",
                node["pattern"].location,
                "correct it, or set the parameter's `pattern` in the overlay",
            )
        return pattern


def _shared(values: list[Any], others: list[Any]) -> list[Any]:
    scalars = {each for each in others if not isinstance(each, dict | list)}
    return [
        each for each in values if each in (others if isinstance(each, dict | list) else scalars)
    ]


def _required(part: Node) -> list[str]:
    return part.texts("required") if isinstance(part.value.get("required"), list) else []


def _negation(node: Node) -> Schema:
    negated = keywords.constraints(node)
    if required := _required(node):
        negated["required"] = list(dict.fromkeys(required))
    return {"not": negated} if negated else {}


def is_read_only(nodes: list[Node]) -> bool:
    flags = [part.flag("readOnly") for part in parts_of(nodes, target_if_any)]
    return next((flag for flag in reversed(flags) if flag is not None), False)


def _is_chosen(branches: list[Node], parts: list[Node]) -> bool:
    """Whether the parts are one of the branches, as when Cat extends a Pet that is Cat or Dog."""
    targets = [target_if_any(branch) for branch in branches if branch.reference is not None]
    return any(target and target.value is part.value for target in targets for part in parts)


def _typed(schema: Schema, *, nullable: bool) -> Schema:
    """Settles `type`, and makes the enum and samples agree with it."""
    types = schema.pop("type", None)
    if not types and "anyOf" not in schema:
        types = [name for key, name in _IMPLIED_TYPES.items() if key in schema][:1]
    types = types or []
    if "enum" in schema:
        listed = schema.pop("enum")
        nullable = nullable or None in listed or "null" in types
        if values := keywords.fitted([value for value in listed if value is not None], types):
            schema["enum"] = [*values, None] if nullable else values
        elif listed == [None]:
            schema["enum"] = listed
        elif "array" in types:  # Swagger generators put the items' enum on the array.
            items = schema.get("items", {})
            if values := keywords.fitted(listed, keywords.types_of(items)):
                schema["items"] = {"enum": values} | items
    if nullable and "anyOf" in schema and {"type": "null"} not in schema["anyOf"]:
        schema["anyOf"] = [*schema["anyOf"], {"type": "null"}]
    if nullable and types and "null" not in types:
        types = [*types, "null"]
    if types:
        schema = {"type": types[0] if len(types) == 1 else types} | schema
    if "anyOf" in schema and schema.get("additionalProperties") is False:
        del schema["additionalProperties"]  # It would forbid the fields of every branch.
    return keywords.with_fitted_samples(schema, schema)
