"""A schema as a type annotation. It informs the reader, and never converts a value."""

from ...runtime.common.schemas import Definitions, branches, resolve, stated_types
from ...runtime.contract.base import Schema
from .encoders import display_width, python_string

_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float | Decimal",
    "boolean": "bool",
    "array": "list[Any]",
    "object": "dict[str, Any]",
    "null": "None",
}
BUILTIN_TYPES = frozenset({"str", "int", "float", "bool", "list", "dict"})


def annotation_of(schema: Schema, definitions: Definitions, room: int) -> str:
    """The most exact one that is no wider than `room`."""
    for is_exact in (True, False):
        annotation = _union(schema, definitions, is_exact=is_exact)
        if display_width(annotation) <= room:
            return annotation
    return "Any"


def _union(schema: Schema, definitions: Definitions, *, is_exact: bool) -> str:
    found = {
        _exact(name, branch, definitions) if is_exact else _TYPES.get(name, "Any"): None
        for branch in branches([schema], definitions)
        for name in stated_types(branch)
    }
    if not found or "Any" in found:
        return "Any"
    return " | ".join(sorted(found, key=lambda name: name == "None"))


def _exact(name: str, schema: Schema, definitions: Definitions) -> str:
    if name == "array":
        items = resolve(schema.get("items"), definitions)
        return f"list[{_union(items, definitions, is_exact=False)}]"
    choices = [choice for choice in schema.get("enum", ()) if isinstance(choice, str)]
    if name == "string" and choices:
        return f"Literal[{', '.join(map(python_string, choices))}]"
    return _TYPES.get(name, "Any")
