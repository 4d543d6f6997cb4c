"""Reading JSON Schemas whose references lead into one table of definitions."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..contract.base import Schema

Definitions = Mapping[str, Any]
COMBINATORS = ("allOf", "anyOf", "oneOf")
ENUM_LABELS = "x-enum-labels"
"""What each value means, by its text. It is a keyword, since a description is often replaced."""
ENUM_FLAGS = "x-enum-flags"
"""True if the labelled values can be combined."""
_REFERENCE_PREFIX = "#/$defs/"
_TYPE_OF_VALUE = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


def referenced_name(schema: Schema) -> str | None:
    reference = schema.get("$ref")
    return reference.removeprefix(_REFERENCE_PREFIX) if isinstance(reference, str) else None


def resolve(schema: Any, definitions: Definitions) -> Schema:
    """The schema with its own `$ref` replaced. Keywords beside the reference win."""
    seen = set()
    while isinstance(schema, dict) and (name := referenced_name(schema)) is not None:
        beside = {key: value for key, value in schema.items() if key != "$ref"}
        target = definitions[name] if name not in seen else {}
        seen.add(name)
        schema = {**target, **beside} if isinstance(target, dict) else beside
    return schema if isinstance(schema, dict) else {}


def branches(schemas: Iterable[Any], definitions: Definitions) -> list[Schema]:
    """The schemas, and all that they reach through references and combinators."""
    found: dict[int, Schema] = {}
    pending = list(schemas)[::-1]
    while pending:
        schema = pending.pop()
        if isinstance(schema, dict) and id(schema) not in found:
            found[id(schema)] = schema
            if (name := referenced_name(schema)) is not None:
                pending.append(definitions[name])
            for keyword in COMBINATORS:
                pending.extend(schema.get(keyword, ())[::-1])
    return list(found.values())


def stated_types(schema: Schema) -> list[str]:
    """The types that one schema names or implies, leaving its combinators aside."""
    if "type" in schema:
        return [schema["type"]] if isinstance(schema["type"], str) else list(schema["type"])
    values = [schema["const"]] if "const" in schema else schema.get("enum", ())
    if values:
        return list(dict.fromkeys(_TYPE_OF_VALUE.get(type(value), "number") for value in values))
    if "properties" in schema or "additionalProperties" in schema:
        return ["object"]
    return ["array"] if "items" in schema or "prefixItems" in schema else []


def types_of(schema: Any, definitions: Definitions) -> list[str]:
    """Every type that any branch names. Empty if none does."""
    found = (name for branch in branches([schema], definitions) for name in stated_types(branch))
    return list(dict.fromkeys(found))


def reachable(schema: Any, definitions: Definitions) -> dict[str, Any]:
    """The definitions that a schema needs."""
    found: dict[str, Any] = {}
    pending = [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            name = referenced_name(node)
            if name is not None and name in definitions and name not in found:
                found[name] = definitions[name]
                pending.append(found[name])
            node = node.values()
        pending.extend(child for child in node if isinstance(child, dict | list))
    return found
