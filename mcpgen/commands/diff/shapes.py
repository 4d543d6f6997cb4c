"""A JSON Schema as a list of alternatives, each of which is a set of rules that all hold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import jsonschema_rs

from ...runtime.common.schemas import Definitions, referenced_name
from ...runtime.contract.base import Schema

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_NOTHING: Schema = {"type": []}
_UNIONS = ("anyOf", "oneOf")
_MOST_ALTERNATIVES = 256
_VALUE_KEYWORDS = {
    *("type", "enum", "const", "pattern", "minLength", "maxLength", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}


@dataclass(frozen=True)
class Shape:
    parts: tuple[Schema, ...]
    unexpanded: tuple[Any, ...] = ()
    """Unions that would make too many alternatives. They are compared as they are written."""
    _children: dict[str, dict[str, list[Any]]] = field(default_factory=dict, compare=False)

    def stated(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    def children(self, keyword: str) -> dict[str, list[Any]]:
        """Each name under `properties` or the like, with all the schemas that it must fit."""
        if keyword not in self._children:
            found = self._children[keyword] = {}
            for group in self.stated(keyword):
                for name, child in group.items() if isinstance(group, dict) else enumerate(group):
                    found.setdefault(str(name), []).append(child)
        return self._children[keyword]

    @cached_property
    def types(self) -> list[str]:
        stated = [{names} if isinstance(names, str) else {*names} for names in self.stated("type")]
        stated = [names | {"integer"} if "number" in names else names for names in stated]
        return [name for name in _TYPES if all(name in names for names in stated)]

    @cached_property
    def values(self) -> list[Any] | None:
        """All that it allows, if it lists them."""
        lists = [*self.stated("enum"), *([value] for value in self.stated("const"))]
        return [value for value in lists[0] if self.allows(value)] if lists else None

    def allows(self, value: Any) -> bool:
        return self._validator.is_valid(value)

    @cached_property
    def _validator(self) -> jsonschema_rs.Draft202012Validator:
        rules = [{key: part[key] for key in part.keys() & _VALUE_KEYWORDS} for part in self.parts]
        possible = [{}, *rules] if self.types else [False]
        return jsonschema_rs.Draft202012Validator({"allOf": possible})


def parts_of(schemas: Iterable[Any], definitions: Definitions) -> tuple[Schema, ...]:
    """The schemas, and all that `$ref` and `allOf` add to them."""
    found: dict[int, Schema] = {}
    pending = list(schemas)
    for given in pending:
        schema = _NOTHING if given is False else given
        if isinstance(schema, dict) and id(schema) not in found:
            found[id(schema)] = schema
            pending += schema.get("allOf", ())
            if (name := referenced_name(schema)) is not None:
                pending.append(definitions[name])
    return tuple(found.values())


def unions_in(parts: Iterable[Schema]) -> Iterator[list[Any]]:
    return (part[keyword] for part in parts for keyword in _UNIONS if keyword in part)


def shapes_of(parts: tuple[Schema, ...], definitions: Definitions, leave: list[Any]) -> list[Shape]:
    """The unions in `leave` are not looked into."""
    shapes: list[Shape] = []
    pending: list[tuple[tuple[Schema, ...], frozenset[int]]] = [(parts, frozenset())]
    while pending:
        own, chosen = pending.pop()
        unions = [each for each in unions_in(own) if id(each) not in chosen and each not in leave]
        if not unions or len(shapes) + len(pending) > _MOST_ALTERNATIVES:
            shapes.append(Shape(own, tuple(unions)))
            continue
        for branch in reversed(unions[0]):
            pending.append((parts_of([*own, branch], definitions), chosen | {id(unions[0])}))
    return shapes
